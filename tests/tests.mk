# Builds and runs the tests. See tests/README.md.

UNIT_SOURCES := $(wildcard tests/unit/*.c)
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
TEST_PROGRAMS := $(addprefix $(BUILD)/,$(basename $(wildcard tests/programs/*.c tests/programs/*.cc)))

# Also those of cli/ that try other compilers, linkers, runtimes and CPUs, or a build with less.
PORTABILITY_TESTS := $(wildcard tests/portability/*.bats $(addprefix tests/cli/,stacks-layouts.bats \
	stacks-matrix.bats *-versions.bats core-types.bats left-out.bats))

# The longest kind comes first, so that the jobs of tests/run end together.
BROWSER_TESTS := $(wildcard tests/browser/*.test.js)
TESTS ?= $(BROWSER_TESTS) $(filter-out $(PORTABILITY_TESTS),$(wildcard tests/cli/*.bats)) $(UNIT_SOURCES)

# Each prints the layout that the library finds in an interpreter's file.
LAYOUT_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/interpreters/*_found.c))
SEED_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/*.c))

$(UNIT_TESTS) $(LAYOUT_TOOLS) $(SEED_TOOLS): %: %.o $(BUILD)/libpflame.a
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ $(LIBS) -lcmocka -o $@

$(BUILD)/tests/programs/%: tests/programs/%.c samples/spin.h | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(SAMPLE_FLAGS) -D_GNU_SOURCE -Isamples $< $(PROGRAM_FLAGS) -ldl -o $@

$(BUILD)/tests/programs/stepper: $(wildcard tests/programs/stepper_*.h) $(FEATURES_HEADER)
$(BUILD)/tests/programs/stepper: PROGRAM_FLAGS = -I$(BUILD)/generated \
	$(if $(filter intel_pt,$(BUILT_IN)),$(LIBS_intel_pt))

$(BUILD)/tests/programs/mock-pmu: SAMPLE_FLAGS += -shared -fPIC

$(BUILD)/tests/programs/%: tests/programs/%.cc samples/spin.h | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(SAMPLE_FLAGS) -Isamples $< -o $@

TEST_NEEDS := all $(patsubst %.c,$(BUILD)/%,$(filter %.c,$(TESTS))) \
	$(if $(filter-out %.c,$(TESTS)),$(SAMPLES) $(TEST_PROGRAMS) $(LAYOUT_TOOLS)) \
	$(if $(filter %.js %/pexport-trace.bats,$(TESTS)),$(NODE_MODULES))

# With no other goal to run beside it, it builds on every CPU. A -j on the command line wins.
ifeq ($(MAKELEVEL) $(filter-out setup,$(MAKECMDGOALS)),0 test)
MAKEFLAGS += -j$(shell nproc)
endif

test: $(TEST_NEEDS) ## run the tests, or the files in TESTS="..."
	@PFLAME_BUILD=$(abspath $(BUILD)) tests/run $(TESTS)

test-portability: $(TEST_NEEDS) ## test in Firefox, with other compilers, runtimes and CPUs, and other builds
	@PFLAME_BUILD=$(abspath $(BUILD)) BROWSERS=firefox tests/run $(PORTABILITY_TESTS) $(BROWSER_TESTS)

test-interpreters: $(TEST_NEEDS) ## test every version of Python, Ruby and PHP, from conda-forge
	@PFLAME_BUILD=$(abspath $(BUILD)) tests/interpreters/run $(INTERPRETERS)

SYSTEMS ?= bullseye trixie rhel8 musl
test-systems: ## as root, build and test on Debian 11 and 13, RHEL 8's glibc, and musl
	@PFLAME_BUILD=$(abspath $(BUILD)) tests/systems/run $(SYSTEMS)

-include $(UNIT_TESTS:%=%.d) $(LAYOUT_TOOLS:%=%.d) $(SEED_TOOLS:%=%.d)
.PHONY: test test-portability test-interpreters test-systems
