# Formatting and static checks. Each check of each file leaves a stamp, so only changes are redone.

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy
LINT := $(BUILD)/lint
NODE_BIN := tests/node_modules/.bin

ALL_FILES := $(shell find .ci cmd lib samples tests -name node_modules -prune -o -type f -print)
C_FILES := $(filter %.c %.cc %.h,$(ALL_FILES))
JS_FILES := $(filter %.js,$(ALL_FILES))
VIEWER_FILES := $(filter lib/%,$(JS_FILES))
MAN_PAGES := $(wildcard man/*.[1-8])
SHELL_FILES := $(sort $(filter %.bash %.bats %.sh,$(ALL_FILES)) \
	$(shell awk 'FNR == 1 && /^.!.*[/ ](ba)?sh$$/ { print FILENAME } { nextfile }' $(ALL_FILES)))

LINT_FLAGS := $(PROJECT_FLAGS) -Isamples -DGENERATED='"$(BUILD)/generated"'

LINT_STAMPS := $(C_FILES:%=$(LINT)/%.format) $(SHELL_FILES:%=$(LINT)/%.shellcheck) \
	$(MAN_PAGES:%=$(LINT)/%.mandoc) $(LINT)/eslint $(LINT)/tsc \
	$(foreach compiler,gcc clang,$(patsubst %,$(LINT)/%.$(compiler),$(SOURCES) $(PRELOAD_SOURCES))) \
	$(patsubst %,$(LINT)/%.tidy,$(filter-out %.h,$(C_FILES)))

STAMP = mkdir -p $(@D) && touch $@
# Lists the headers behind a stamp, for the tools that cannot.
LIST_HEADERS = mkdir -p $(@D) && $(CC) $(1) -MM -MP -MT $@ -MF $@.d $<

lint: | $(AFTER_SETUP) ## check formatting, run the linters, compile with warnings as errors
	@$(MAKE) --no-print-directory --silent --keep-going --output-sync \
		$(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) lint-stamps
	@echo "lint: no findings"

lint-stamps: $(LINT_STAMPS)

$(filter $(LINT)/lib/calls/syscalls.c.%,$(LINT_STAMPS)): $(SYSCALL_TABLES)

$(filter %.gcc %.clang %.tidy,$(LINT_STAMPS)): | $(FEATURES_HEADER)

$(LINT)/%.format: % .clang-format
	$(CLANG_FORMAT) --dry-run --Werror $< && $(STAMP)

# gcc finds some faults only while it optimises, so it compiles in full. Assembly is not run.
$(LINT)/%.gcc: % Makefile
	mkdir -p $(@D)
	gcc $(LINT_FLAGS) -O2 -Werror -MMD -MP -MT $@ -MF $@.d -S $< -o /dev/null && $(STAMP)

$(LINT)/%.clang: % Makefile
	mkdir -p $(@D)
	clang $(LINT_FLAGS) -Werror -MMD -MP -MT $@ -MF $@.d -fsyntax-only $< && $(STAMP)

# The analyser is faster with its heap in huge pages. Most of its time goes to functions with more
# paths than it can follow, and it gives up on each after so many steps.
ANALYSER_STEPS ?= 100000
TIDY = $(call LIST_HEADERS,$(1)) && GLIBC_TUNABLES=glibc.malloc.hugetlb=1 \
	$(CLANG_TIDY) --quiet $< -- $(1) -w -fno-caret-diagnostics \
	-Xclang -analyzer-config -Xclang max-nodes=$(ANALYSER_STEPS)

$(LINT)/%.c.tidy: %.c $(filter %/.clang-tidy,$(ALL_FILES)) .clang-tidy
	$(call TIDY,$(LINT_FLAGS)) && $(STAMP)

# These are built against an interpreter's own headers.
system_includes = $(patsubst -I%,-isystem %,$(shell $(1)))
$(LINT)/tests/interpreters/cpython_% $(LINT)/tests/fixtures/python/%: LINT_FLAGS += $(call system_includes,$(PKG_CONFIG) --cflags python3)
$(LINT)/tests/interpreters/ruby_% $(LINT)/tests/fixtures/ruby/%: LINT_FLAGS += $(call system_includes,$(PKG_CONFIG) --cflags ruby)
$(LINT)/tests/interpreters/php_% $(LINT)/tests/fixtures/php/%: LINT_FLAGS += $(call system_includes,php-config --includes)

$(LINT)/%.cc.tidy: %.cc $(filter %/.clang-tidy,$(ALL_FILES)) .clang-tidy
	$(call TIDY,-std=c++17 -Isamples) && $(STAMP)

$(LINT)/%.shellcheck: % .shellcheckrc
	shellcheck $< && $(STAMP)

# Style messages are left out: one of them depends on which pages the machine has installed.
$(LINT)/%.mandoc: %
	mandoc -Tlint -W warning $< && $(STAMP)

$(LINT)/eslint: $(JS_FILES) $(NODE_MODULES)
	$(NODE_BIN)/eslint --config tests/eslint.config.js --max-warnings 0 $(JS_FILES) && $(STAMP)

$(LINT)/tsc: $(VIEWER_FILES) $(NODE_MODULES)
	$(NODE_BIN)/tsc --allowJs --checkJs --strict --noEmit --target es2022 --module es2022 \
		--moduleResolution bundler --lib es2023,dom,dom.iterable $(VIEWER_FILES) && $(STAMP)

format: $(NODE_MODULES) | $(AFTER_SETUP) ## reformat the C and C++, and apply eslint's fixes
	@$(CLANG_FORMAT) -i $(C_FILES)
	@$(NODE_BIN)/eslint --config tests/eslint.config.js --fix $(JS_FILES)

-include $(wildcard $(LINT_STAMPS:%=%.d))
.PHONY: lint lint-stamps format
