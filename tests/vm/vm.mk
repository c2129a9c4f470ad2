# Cross-builds for aarch64 and runs tests under qemu. See tests/README.md.

VM := $(BUILD)/vm
VM_ROOT := $(abspath $(VM))/root
VM_BUILD := $(VM)/build

# The guest has no addr2line to compare inlined calls with.
VM_UNIT_TESTS := $(filter-out tests/unit/inlines.c,$(UNIT_SOURCES))

# The machines that tests/vm/boot knows, and the tests of each. VM_TESTS takes the place of those.
VM_MACHINES ?= debian old sve large profiler
TESTS_ON_debian := $(VM_UNIT_TESTS) $(wildcard tests/vm/aarch64-*.bats)
TESTS_ON_old := $(VM_UNIT_TESTS) $(addprefix tests/vm/aarch64-,stacks.bats calls.bats heap.bats) \
	$(addprefix tests/cli/,pipeline.bats prec-waits.bats)
TESTS_ON_sve := tests/vm/sve.bats
TESTS_ON_large := tests/vm/many-cpus.bats
TESTS_ON_profiler := tests/vm/kernel-functions.bats

$(VM)/debian: tests/vm/fetch | $(AFTER_SETUP)
	$< $(VM)

$(VM)/old: tests/vm/fetch-kernel | $(VM)/debian
	$< $@ bullseye

$(VM)/profiler: tests/vm/build-kernel | $(AFTER_SETUP)
	$< $@ -j$$(nproc)

vm-build: $(VM)/debian
	PKG_CONFIG_SYSROOT_DIR='$(VM_ROOT)' PKG_CONFIG_LIBDIR='$(VM_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig' \
		$(MAKE) --no-print-directory BUILD=$(VM_BUILD) AR=aarch64-linux-gnu-ar \
		CC='aarch64-linux-gnu-gcc --sysroot=$(VM_ROOT)' CFLAGS='$(CFLAGS) -Werror' vm-programs

test-vm: $(VM_MACHINES:%=vm-boot-%) ## test on aarch64 under qemu; VM_MACHINES=old for Linux 5.10

vm-boot-old vm-boot-profiler: vm-boot-%: $(VM)/%

$(VM_MACHINES:%=vm-boot-%): vm-boot-%: vm-build
	tests/vm/boot $(VM) $* $(or $(VM_TESTS),$(TESTS_ON_$*))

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

SVE_FLAGS := -O2 -g -march=armv8.2-a+sve -Isamples
VECTORS_VARIANTS := $(addprefix $(BUILD)/tests/vm/vectors.,gcc no-fp clang)
COMPILER_gcc = $(CC)
COMPILER_no-fp = $(CC) -fomit-frame-pointer
COMPILER_clang = clang --target=aarch64-linux-gnu $(filter --sysroot=%,$(CC))

$(VECTORS_VARIANTS): $(BUILD)/tests/vm/vectors.%: tests/vm/vectors.c samples/spin.h
	@mkdir -p $(@D)
	$(COMPILER_$*) $(SVE_FLAGS) -c $< -o $@.o
	$(CC) $@.o -o $@

$(BUILD)/tests/vm/exits $(BUILD)/tests/vm/everywhere: $(BUILD)/%: %.c samples/spin.h
	@mkdir -p $(@D)
	$(CC) $(SAMPLE_FLAGS) $(VARIANT_signed) -Isamples $< -o $@

$(BUILD)/tests/vm/classes: $(addprefix tests/fixtures/java/,Scenes.java Cakes.java)
	javac --release 17 -d $@ $^ && touch $@

vm-programs: $(PROGRAMS) $(UNIT_TESTS) $(LEAF_VARIANTS) $(VECTORS_VARIANTS) \
	$(addprefix $(BUILD)/tests/vm/,exits everywhere classes) \
	$(addprefix $(BUILD)/,samples/split samples/deep samples/sleepy tests/programs/may-sample \
	tests/programs/places tests/programs/allocations tests/programs/switches)

.PHONY: test-vm vm-build vm-programs $(VM_MACHINES:%=vm-boot-%)
