#!/usr/bin/env bats
# Which builds of CPython are read, and by what layout.

load common
load recording
load stacks
load interpreters
load python

@test "the layout is that of the version's own headers" {
    assert_layout cpython "$PYTHON" -I"$(python_says 'sysconfig.get_path("include")')"
    assert_contains "$(<found)" "version $(python_says '"%d.%d" % sys.version_info[:2]')"
}

# copy_python: as ./python, with $PYTHONHOME set for it. Skips if its interpreter is in a library.
copy_python() {
    cp "$PYTHON" python
    readelf -sW --dyn-syms python | grep -E '[0-9] _PyRuntime$' >/dev/null || skip "it is a shared build"
    PYTHONHOME=$(python_says sys.base_prefix)
    export PYTHONHOME LD_LIBRARY_PATH=$PYTHONHOME/lib
}

@test "a stripped build has the same frames" {
    copy_python
    strip python
    record -- ./python "$SCRIPTS/bakery.py" 20
    assert_mostly_read
    assert_bakery
}

# set_minor_version NUMBER: in ./python, where it tells others what it is.
set_minor_version() {
    "$PYTHON" - "$1" <<'END'
import struct, sys
old = struct.pack("<Q", sys.hexversion)
new = old[:2] + bytes([int(sys.argv[1])]) + old[3:]
program = open("python", "rb").read()
if sys.version_info >= (3, 13):
    old, new = b"xdebugpy" + old, b"xdebugpy" + new
open("python", "wb").write(program.replace(old, new))
END
}

@test "a later version is read by the offsets that it publishes, and otherwise gets a notice" {
    is_python_from 3.11 || skip "it does not say its version"
    [[ $(python_says 'sysconfig.get_config_var("LDVERSION")') != 3.13t ]] ||
        skip "it lacks the copies of bytecode that later free-threaded versions have"
    copy_python
    set_minor_version 42
    record -- ./python "$SCRIPTS/bakery.py" 6
    if is_python_from 3.13; then
        assert_share folded "$(frames bake knead stir)" 30 80
    else
        assert_contains "$(<messages)" "this Python 3.42 does not publish its layout"
        assert_share folded '[.]py' 0 0
        assert_share folded ';_PyEval_EvalFrameDefault' 80 100
    fi
}

@test "a build that is not laid out as its version says gets no frame at all" {
    is_python_from 3.11 && ! is_python_from 3.13 || skip "only 3.11 and 3.12 go by their version"
    copy_python
    set_minor_version "$(is_python_from 3.12 && echo 11 || echo 12)"
    record -- ./python "$SCRIPTS/bakery.py" 6
    assert_equal "$(count_lines -F '([python])' samples)" 0
    assert_contains "$(<messages)" 'lays them out in a way of its own'
}

@test "a second interpreter that is loaded and never runs takes nothing from the first" {
    local library
    library=$(files_of /usr/bin/ruby | grep libruby) || skip "there is no libruby"
    SECOND=$library play second_interpreter
    assert_between "$(weight folded "$(frames second_interpreter stir)")" 150 1000
}

@test "the one that runs is read, though another was loaded before it" {
    local libraries=(/usr/lib/*/libpython3*.so.1)
    [[ -e ${libraries[0]} && -x /usr/bin/ruby ]] || skip "needs the distribution's libpython and ruby"
    record -- env LD_PRELOAD="${libraries[0]}" /usr/bin/ruby "$FIXTURES/ruby/bakery.rb" 30
    assert_share folded "$(frames stir)" 50 100
}

@test "CPython in another program is read, as a library or linked in" {
    local include library version
    include=$(python_says 'sysconfig.get_path("include")')
    library=$(python_says 'sysconfig.get_config_var("LIBDIR")')
    version=$(python_says 'sysconfig.get_config_var("LDVERSION")')
    [[ -e $library/libpython$version.so ]] || skip "this build has no library"
    PYTHONHOME=$(python_says sys.base_prefix)
    export PYTHONHOME PYTHONPATH=$SCRIPTS
    cc -I"$include" "$SCRIPTS/embedding.c" -L"$library" -Wl,-rpath,"$library" -l"python$version" -o shared
    record -- ./shared 'import kitchen; kitchen.stir(0.2)'
    assert_only_under "$(frames stir)" ";main;_?PyRun_SimpleString.*;<module> [(]<string>[)]$(frames stir)"

    [[ -e $library/libpython$version.a ]] || return 0
    cc -no-pie -I"$include" "$SCRIPTS/embedding.c" "$library/libpython$version.a" -lm -lz -lexpat -o static
    record -- ./static 'import kitchen; kitchen.stir(0.2)'
    assert_only_under "$(frames stir)" ";main;_?PyRun_SimpleString.*$(frames '<module>' stir)"
}
