# The tests under sanitizers, and the fuzzers. Each has a build folder of its own.

SANITIZE_CFLAGS := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all
SANITIZED_MAKE = $(MAKE) --no-print-directory --silent $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc))

ASAN_TESTS ?= $(wildcard tests/cli/*.bats) $(UNIT_SOURCES)
TSAN_TESTS ?= tests/unit/spool.c tests/unit/crew.c tests/unit/shared_table.c tests/unit/fold_property.c \
	tests/unit/writer.c $(addprefix tests/cli/,pipeline.bats workers-runtimes.bats \
	pcollapse-options.bats pflame-input.bats prec-output.bats prec-pressure.bats prec-lifetimes.bats \
	prec-repair.bats prec-held.bats prec-rotation.bats control.bats prec-argv.bats preport-live.bats \
	python-targets.bats prec-wakers.bats workers.bats pscript-damage.bats pscript-options.bats)

# Linked statically, gcc's two runtimes share one log.
test-asan: | $(AFTER_SETUP) ## run the files in ASAN_TESTS under ASan and UBSan
	+@tests/sanitized $(BUILD)/asan $(SANITIZED_MAKE) test BUILD=$(BUILD)/asan CC=gcc \
		CFLAGS='$(SANITIZE_CFLAGS) -fsanitize=address,undefined' \
		LDFLAGS='-static-libasan -static-libubsan' TESTS='$(ASAN_TESTS)'

test-tsan: | $(AFTER_SETUP) ## run the files in TSAN_TESTS under TSan
	+@tests/sanitized $(BUILD)/tsan $(SANITIZED_MAKE) test BUILD=$(BUILD)/tsan CC=gcc \
		CFLAGS='$(SANITIZE_CFLAGS) -fsanitize=thread' LDFLAGS=tests/tsan_signals.c \
		TESTS='$(TSAN_TESTS)'

FUZZ_SOURCES := $(wildcard tests/fuzz/targets/*.c)
FUZZ_TARGETS ?= $(basename $(notdir $(FUZZ_SOURCES)))
FUZZ_SECONDS ?= 60

$(FUZZ_SOURCES:%.c=$(BUILD)/%): %: %.o $(BUILD)/libpflame.a
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -pthread $^ $(LIBS) -o $@

$(BUILD)/fuzz/seeds: tests/fuzz/make-seeds $(SEED_TOOLS) $(PROGRAMS) \
		$(BUILD)/tests/programs/faults $(BUILD)/tests/programs/stepper
	$< $(BUILD) $@

fuzz: $(BUILD)/fuzz/seeds ## fuzz each of FUZZ_TARGETS for FUZZ_SECONDS, or for FUZZ_RUNS inputs
	+@FUZZ_SECONDS=$(FUZZ_SECONDS) tests/sanitized $(BUILD)/fuzz $(SANITIZED_MAKE) test \
		BUILD=$(BUILD)/fuzz CC=clang PROGRAMS= TESTS='$(FUZZ_TARGETS:%=tests/fuzz/targets/%.c)' \
		CFLAGS='$(SANITIZE_CFLAGS) -fsanitize=address,undefined,fuzzer-no-link'

-include $(FUZZ_SOURCES:%.c=$(BUILD)/%.d)
.PHONY: test-asan test-tsan fuzz
