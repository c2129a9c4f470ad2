# Programs with known profiles, built as a distribution would: optimised, without frame pointers.

SAMPLE_FLAGS := -O2 -g -fomit-frame-pointer -pthread
SAMPLES := $(addprefix $(BUILD)/,$(basename $(wildcard samples/*.c samples/*.cc)))

$(BUILD)/samples/%: samples/%.c samples/spin.h | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CC) $(SAMPLE_FLAGS) $< -o $@

$(BUILD)/samples/%: samples/%.cc | $(AFTER_SETUP)
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(SAMPLE_FLAGS) $< -o $@

demo: $(PROGRAMS) $(BUILD)/samples/split ## profile samples/split.c and write demo.svg
	@samples/demo $(BUILD) demo.svg

picture: export PATH := $(abspath $(BUILD))/bin:$(PATH)
picture: $(PROGRAMS) ## draw the README's picture again, with the README's command
	prec -- python3 -m tarfile -c $(BUILD)/lib.tar.gz lib | pcollapse | pflame > $(BUILD)/picture.svg
	rsvg-convert -o samples/picture.png $(BUILD)/picture.svg

.PHONY: demo picture
