# For the python-*.bats files. Load it after interpreters.
# shellcheck disable=SC2034 # the variables are for the files that load this one

SCRIPTS=$FIXTURES/python
export PYTHONDONTWRITEBYTECODE=1

setup() {
    common_setup
    needs_sampling
    needs_command "$PYTHON"
}

python_says() {
    "$PYTHON" -c "import sys, sysconfig; print($1)"
}

is_python_from() {
    (($(python_says 'sys.version_info[1]') >= ${1#3.}))
}

build_native() {
    cc -O2 -fPIC -shared -fno-inline "$SCRIPTS/native.c" -o native.so
}

# play SCENE [OPTION]...: records that function of scenes.py.
play() {
    record "${@:2}" -- "$PYTHON" "$SCRIPTS/scenes.py" "$1"
}
