# Installs packages, and checks for the libraries before anything is compiled.

# Empty unless setup was asked for. What needs a package waits for this, so `make -j` is safe.
AFTER_SETUP := $(filter setup,$(MAKECMDGOALS))
OTHER_GOALS := $(or $(filter-out setup,$(MAKECMDGOALS)),test)
SETUP_FOR := $(if $(filter test% fuzz lint% format bench%,$(OTHER_GOALS:test-vm=)),test) \
	$(patsubst test-%,%,$(filter test-vm test-portability,$(OTHER_GOALS))) $(filter deb,$(OTHER_GOALS))

setup: ## install the Debian or Ubuntu packages that the other goals need
	@cmd/install/install-packages $(SETUP_FOR)

$(BUILD)/libraries.ok: $(FEATURES_HEADER) | $(AFTER_SETUP)
	@CC='$(CC) $(CPPFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' cmd/install/check-libraries $(BUILT_IN)
	@mkdir -p $(@D) && touch $@

NODE_MODULES := tests/node_modules/.package-lock.json

$(NODE_MODULES): tests/package-lock.json | $(AFTER_SETUP)
	cd tests && npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

.PHONY: setup
