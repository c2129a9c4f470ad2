# Installing and packaging. PREFIX and DESTDIR have their usual meanings.

VERSION := $(shell sed -n 's/.*PFLAME_VERSION "\(.*\)"/\1/p' lib/base/version.h)
BIN_DIR = $(DESTDIR)$(PREFIX)/bin
SHARE_DIR = $(DESTDIR)$(PREFIX)/share
BASH_DIR = $(SHARE_DIR)/bash-completion/completions
ZSH_DIR ?= $(SHARE_DIR)/zsh/site-functions
MANUALS := $(notdir $(wildcard man/*.[1-8]))
COMPLETION := $(BUILD)/generated/completion

$(COMPLETION).bash $(COMPLETION).zsh: $(COMPLETION).%: cmd/install/completion.% cmd/install/completion-values.sh
	@mkdir -p $(@D)
	sed '2r cmd/install/completion-values.sh' $< > $@

# So that `sudo make install` after `make` writes nothing into the build folder.
all: $(COMPLETION).bash $(COMPLETION).zsh

install: all ## install the commands, manuals and completions under PREFIX
	install -D -m 755 -t '$(BIN_DIR)' $(PROGRAMS)
	for page in $(MANUALS); do \
		install -D -m 644 -t '$(SHARE_DIR)'/man/man$${page##*.} man/$$page || exit; done
	for command in $(COMMANDS); do \
		install -D -m 644 $(COMPLETION).bash '$(BASH_DIR)'/$$command || exit; done
	install -D -m 644 $(COMPLETION).zsh '$(ZSH_DIR)/_pflame'

uninstall: ## remove what install put there
	for command in $(COMMANDS); do rm -f '$(BIN_DIR)'/$$command '$(BASH_DIR)'/$$command; done
	for page in $(MANUALS); do rm -f '$(SHARE_DIR)'/man/man$${page##*.}/$$page; done
	rm -f '$(ZSH_DIR)/_pflame'

# debuginfod's client is a shared library, and Debian has no archive of libipt.
NOT_STATIC = debuginfod $(if $(wildcard $(shell $(CC) -print-file-name=libipt.a)),,intel_pt)

static: | $(AFTER_SETUP) ## build commands that need nothing installed into build/static/bin
	+@$(MAKE) --no-print-directory all BUILD=$(BUILD)/static STATIC=1 WITHOUT='$(WITHOUT) $(NOT_STATIC)'

dist: ## write a tarball of the last commit into build/
	@mkdir -p $(BUILD)
	git archive --prefix=pflame-$(VERSION)/ -o $(BUILD)/pflame-$(VERSION).tar.gz HEAD

DEB_ROOT = $(abspath $(BUILD))/deb/debian/pflame

deb: all ## write a Debian package into build/
	rm -rf $(BUILD)/deb
	$(MAKE) --no-print-directory install DESTDIR='$(DEB_ROOT)' PREFIX=/usr \
		ZSH_DIR='$(DEB_ROOT)/usr/share/zsh/vendor-completions'
	cmd/install/make-deb $(BUILD)/deb $(VERSION) $(abspath $(BUILD))

.PHONY: install uninstall static dist deb
