# Cross-builds for aarch64 and runs tests under qemu. See tests/README.md.

VM := $(BUILD)/vm
VM_ROOT := $(abspath $(VM))/root
VM_BUILD := $(VM)/build

# VM_TESTS run on Debian's kernel, and VM_PROFILER_TESTS on one that has the function profiler.
# The guest has no addr2line to compare inlined calls with.
VM_TESTS ?= $(filter-out tests/unit/inlines.c,$(UNIT_SOURCES)) $(wildcard tests/vm/aarch64-*.bats)
VM_PROFILER_TESTS ?= tests/vm/kernel-functions.bats

$(VM)/debian: tests/vm/fetch | $(AFTER_SETUP)
	$< $(VM)

$(VM)/profiler: tests/vm/build-kernel | $(AFTER_SETUP)
	$< $@ -j$$(nproc)

vm-build: $(VM)/debian
	PKG_CONFIG_SYSROOT_DIR='$(VM_ROOT)' PKG_CONFIG_LIBDIR='$(VM_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig' \
		$(MAKE) --no-print-directory BUILD=$(VM_BUILD) AR=aarch64-linux-gnu-ar \
		CC='aarch64-linux-gnu-gcc --sysroot=$(VM_ROOT)' CFLAGS='-O2 -g -Werror' vm-programs

test-vm: vm-build $(if $(VM_PROFILER_TESTS),$(VM)/profiler) ## test on aarch64 under qemu
	$(if $(VM_TESTS),tests/vm/boot $(VM) debian $(VM_TESTS))
	$(if $(VM_PROFILER_TESTS),tests/vm/boot $(VM) profiler $(VM_PROFILER_TESTS))

# The rest is for the make that cross-builds. The guest has no compiler, so each way of building a
# program that the tests need is made here, as NAME.VARIANT.
VARIANT_signed := -mbranch-protection=standard
VARIANT_b-key := -mbranch-protection=pac-ret+leaf+b-key
VARIANT_debug-frame := $(VARIANT_signed) -fno-asynchronous-unwind-tables -fno-unwind-tables
VARIANT_no-tables := -fno-asynchronous-unwind-tables -fno-unwind-tables -g0
VARIANT_fp := -fno-omit-frame-pointer $(VARIANT_signed)
VARIANT_fp-no-tables := $(VARIANT_fp) $(VARIANT_no-tables)
VARIANT_static := -static

LEAF_VARIANTS := $(addprefix $(BUILD)/tests/vm/leaf.,plain signed b-key debug-frame no-tables fp \
	fp-no-tables static)

$(LEAF_VARIANTS): $(BUILD)/tests/vm/leaf.%: tests/vm/leaf.c samples/spin.h
	@mkdir -p $(@D)
	$(CC) $(SAMPLE_FLAGS) $(VARIANT_$*) -Isamples $< -o $@

$(BUILD)/tests/vm/exits: tests/vm/exits.c samples/spin.h
	@mkdir -p $(@D)
	$(CC) $(SAMPLE_FLAGS) $(VARIANT_signed) -Isamples $< -o $@

$(BUILD)/tests/vm/classes: $(addprefix tests/fixtures/java/,Scenes.java Cakes.java)
	javac --release 17 -d $@ $^ && touch $@

vm-programs: $(PROGRAMS) $(UNIT_TESTS) $(LEAF_VARIANTS) $(BUILD)/tests/vm/exits \
	$(BUILD)/tests/vm/classes \
	$(addprefix $(BUILD)/,samples/split samples/deep samples/sleepy tests/programs/may-sample \
	tests/programs/places tests/programs/allocations)

.PHONY: test-vm vm-build vm-programs
