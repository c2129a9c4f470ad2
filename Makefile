# pflame. `make help` lists the targets.

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings \
	-Wstrict-prototypes -Wmissing-prototypes -Wno-format-nonliteral -Wno-missing-field-initializers
PROJECT_FLAGS := -std=gnu11 -D_GNU_SOURCE -pthread -Ilib -Icmd -I$(BUILD)/generated $(WARNINGS)

COMMANDS := $(basename $(notdir $(wildcard cmd/*.c)))
PROGRAMS := $(COMMANDS:%=$(BUILD)/bin/%)
LIB_SOURCES := $(wildcard lib/*/*.c)
# cmd/cli is what the commands share. A folder named after a command holds parts of that one.
CLI_SOURCES := $(wildcard cmd/*/*.c)
SOURCES := $(LIB_SOURCES) $(CLI_SOURCES) $(COMMANDS:%=cmd/%.c)

# Archives and --as-needed leave each command with only the code and libraries that it uses.
ARCHIVES := $(BUILD)/libcli.a $(BUILD)/libpflame.a
PACKAGES := libdw libelf libzstd zlib
libraries_of = $(shell $(PKG_CONFIG) $(if $(STATIC),--static) --libs $(1))
# musl gives a thread a stack of 128 KiB unless the executable asks for more.
LIBS = -Wl,--as-needed,-z,stack-size=8388608 $(if $(STATIC),-static) $(call libraries_of,$(PACKAGES)) \
	$(foreach name,$(BUILT_IN),$(LIBS_$(name))) $(LDLIBS) -ldl -lm

all: $(PROGRAMS) ## build the commands into build/bin

include cmd/install/features.mk

$(BUILD)/%.o: %.c | $(BUILD)/libraries.ok
	@mkdir -p $(@D)
	$(CC) $(PROJECT_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libpflame.a: $(patsubst %.c,$(BUILD)/%.o,$(filter-out $(UNBUILT_SOURCES),$(LIB_SOURCES)))
$(BUILD)/libcli.a: $(CLI_SOURCES:%.c=$(BUILD)/%.o)
$(ARCHIVES):
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/cmd/%.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -pthread $^ $(OWN_ARCHIVES) $(LIBS) -o $@

include lib/flame/viewer/viewer.mk lib/heap/heap.mk

SYSCALL_TABLES := $(BUILD)/generated/syscalls_x86_64.inc $(BUILD)/generated/syscalls_aarch64.inc

$(BUILD)/generated/syscalls_%.inc: lib/calls/list-syscalls | $(BUILD)/libraries.ok
	@mkdir -p $(@D)
	$< $* $(CC) $(CPPFLAGS) > $@

$(BUILD)/lib/calls/syscalls.o: $(SYSCALL_TABLES)
$(BUILD)/lib/export/database.o: lib/export/schema.sql

clean: ## remove what was built
	rm -rf $(BUILD)

help: ## print this list
	@sed -n 's/^\([a-z-]*\):.*## /\1 /p' $(MAKEFILE_LIST) | \
		while read -r target purpose; do printf '  make %-17s %s\n' "$$target" "$$purpose"; done

include cmd/install/install.mk cmd/install/setup.mk samples/samples.mk tests/tests.mk tests/lint.mk
include tests/sanitize.mk
-include tests/bench/bench.mk tests/vm/vm.mk
-include $(SOURCES:%.c=$(BUILD)/%.d)

.PHONY: all clean help
.DELETE_ON_ERROR:
.SECONDARY:
