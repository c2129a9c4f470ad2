# For the ruby-*.bats files. Load it after interpreters.
# shellcheck disable=SC2034 # the variables are for the files that load this one

SCRIPTS=$FIXTURES/ruby
# Frames of native code, which have neither a file nor a class.
NATIVE='(;[^;(#]*)*'
export RUBYOPT=--disable-gems

setup() {
    common_setup
    needs_sampling
    needs_command "$RUBY"
}

ruby_config() {
    "$RUBY" -rrbconfig -e "puts RbConfig::CONFIG['$1']"
}

is_ruby_from() {
    "$RUBY" -e "exit RUBY_VERSION >= '$1'"
}

needs_ruby_from() {
    is_ruby_from "$1" || skip "needs Ruby $1"
}

# Sets INCLUDES.
find_headers() {
    INCLUDES=(-I"$(ruby_config rubyhdrdir)" -I"$(ruby_config rubyarchhdrdir)")
    [[ -e $(ruby_config rubyhdrdir)/ruby.h ]] || skip "needs Ruby's headers"
}

build_native() {
    find_headers
    cc -O2 -fPIC -shared -fno-optimize-sibling-calls "${INCLUDES[@]}" "$SCRIPTS/native.c" -o native.so
}

# play SCENE [OPTION]...: records that function of scenes.rb.
play() {
    record "${@:2}" -- "$RUBY" "$SCRIPTS/scenes.rb" "$1"
}

# start_ruby ARGUMENT...: and waits until it says that it is ready. $PROGRAM is its id.
start_ruby() {
    start "$RUBY" "$@" >ready
    PROGRAM=$!
    wait_until grep -q ready ready
}

# Each distinct frame that calls stir.
callers_of_stir() {
    grep -oE '[^;]*;stir [(]' folded | cut -d ';' -f 1 | sort -u
}
