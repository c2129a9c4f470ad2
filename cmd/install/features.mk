# The features that need a library of their own. `make WITHOUT="json intel_pt"` leaves those out,
# and WITHOUT=all every one. A command that then needs one says so. pflame(7) lists them.

FEATURES := capstone debuginfod demangle intel_pt json libdeflate lzma sqlite
LIBS_capstone = $(call libraries_of,capstone)
LIBS_demangle := -liberty
LIBS_lzma = $(call libraries_of,liblzma)
LIBS_sqlite = $(call libraries_of,sqlite3)
LIBS_json = $(if $(STATIC),-lyajl_s,$(call libraries_of,yajl))
LIBS_intel_pt := -lipt
# Without it, compressed debug info is only slower to read.
LIBS_libdeflate := -ldeflate

# libipt is packaged only for x86.
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null || uname -m)
LEFT_OUT := $(patsubst all,$(FEATURES),$(WITHOUT)) $(if $(filter x86_64%,$(MACHINE)),,intel_pt)
BUILT_IN := $(filter-out $(LEFT_OUT),$(FEATURES))
UNBUILT_SOURCES := $(if $(filter sqlite,$(BUILT_IN)),,lib/export/descriptor_vfs.c)

ifneq ($(filter-out all $(FEATURES),$(WITHOUT)),)
$(error WITHOUT takes all, or some of: $(FEATURES))
endif

# Defines HAS_JSON and the like as 1 or 0. It is touched only if that changes.
FEATURES_HEADER := $(BUILD)/generated/built_in.h
FEATURE_VALUES := $(foreach name,$(FEATURES),HAS_$(name) $(if $(filter $(name),$(BUILT_IN)),1,0))
PRINT_FEATURES := printf '\043define %s %s\n' $(shell echo $(FEATURE_VALUES) | tr a-z A-Z)

$(FEATURES_HEADER): $(shell $(PRINT_FEATURES) | cmp -s - $(FEATURES_HEADER) || echo changed-features)
	@mkdir -p $(@D)
	@$(PRINT_FEATURES) >$@

.PHONY: changed-features

# pcollapse and pflame load only the C library, so that they start quickly and run anywhere. A
# system that has no archive of one of these gets its shared library. They are sought only when it
# is time to link, as `make setup` may have installed them since make started.
LIGHT_ARCHIVES := libz.a $(if $(filter json,$(BUILT_IN)),libyajl_s.a)
$(BUILD)/bin/pcollapse $(BUILD)/bin/pflame: OWN_ARCHIVES = \
	$(filter /%,$(foreach name,$(LIGHT_ARCHIVES),$(shell $(CC) -print-file-name=$(name))))
