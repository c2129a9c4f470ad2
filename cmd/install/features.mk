# The features that need a library of their own. `make WITHOUT="json intel_pt"` leaves those out,
# and a command that is then asked for one says so.

FEATURES := debuginfod intel_pt json sqlite
LIBS_sqlite = $(call libraries_of,sqlite3)
LIBS_json = $(if $(STATIC),-lyajl_s,$(call libraries_of,yajl))
LIBS_intel_pt := -lipt

# libipt is packaged only for x86.
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null || uname -m)
LEFT_OUT := $(WITHOUT) $(if $(filter x86_64%,$(MACHINE)),,intel_pt)
BUILT_IN := $(filter-out $(LEFT_OUT),$(FEATURES))
UNBUILT_SOURCES := $(if $(filter sqlite,$(BUILT_IN)),,lib/export/descriptor_vfs.c)

ifneq ($(filter-out $(FEATURES),$(WITHOUT)),)
$(error WITHOUT takes some of: $(FEATURES))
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
# system that has no archive of one of these gets its shared library.
LIGHT_ARCHIVES := libz.a $(if $(filter json,$(BUILT_IN)),libyajl_s.a)
$(BUILD)/bin/pcollapse $(BUILD)/bin/pflame: \
	$(wildcard $(foreach name,$(LIGHT_ARCHIVES),$(shell $(CC) -print-file-name=$(name) 2>/dev/null)))
