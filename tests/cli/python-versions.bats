#!/usr/bin/env bats
# Which builds of CPython are read, and by what layout.

load common
load recording
load stacks
load interpreters

python_says() {
    "$PYTHON" -c "import sys, sysconfig; print($1)"
}

@test "the layout is that of the version's own headers" {
    assert_layout cpython "$PYTHON" -I"$(python_says 'sysconfig.get_path("include")')"
    assert_contains "$(<found)" "version $(python_says '"%d.%d" % sys.version_info[:2]')"
}
