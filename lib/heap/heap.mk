# The library that prec --heap preloads, which is embedded in prec. It runs in other people's
# programs, so it takes none of CFLAGS, and names no C library: it works with the one that it finds.

PRELOAD_SOURCES := $(wildcard lib/heap/preload/*.c)
PRELOAD := $(BUILD)/generated/libprec-heap.so
PRELOAD_FLAGS := -O2 -fPIC -fvisibility=hidden -ftls-model=initial-exec -ffreestanding -fno-plt \
	-fasynchronous-unwind-tables -fno-stack-protector -fno-sanitize=all -U_FORTIFY_SOURCE \
	-shared -nostdlib -s -Wl,-z,now,-Bsymbolic-functions,--build-id

$(PRELOAD): $(PRELOAD_SOURCES) $(wildcard lib/heap/preload/*.h) lib/heap/shared.h \
		lib/heap/heap.mk | $(BUILD)/libraries.ok
	@mkdir -p $(@D)
	$(CC) $(filter-out -pthread,$(PROJECT_FLAGS)) $(CPPFLAGS) $(PRELOAD_FLAGS) $(PRELOAD_SOURCES) \
		-ldl -lgcc -o $@

$(BUILD)/lib/heap/library_file.o: $(PRELOAD)
$(BUILD)/lib/heap/library_file.o: private PROJECT_FLAGS += -DGENERATED='"$(BUILD)/generated"'
