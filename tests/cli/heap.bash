# For the tests of --heap and --leaks. Load it after common and recording.
# shellcheck disable=SC2034 # the variables are for the files that load this one

ALLOCATIONS=$PROGRAMS/allocations
# With an interval of one byte, every sum is exact.
EVERY=(-c 1)

fold_samples() {
    if grep -q '^[^#]' samples; then pcollapse -q samples; fi >folded
}

# assert_bytes REGEX BYTES [MOST]: of the stacks in the file folded that match.
assert_bytes() {
    assert_between "$(weight folded "$1")" "$2" "${3:-$2}" || fail "as the bytes of $1 in:" "$(head -n 20 folded | cut -c 1-400)"
}

# library NAME: the path of an installed shared library.
library() {
    PATH=$PATH:/sbin ldconfig -p | awk -v name="$1" '$1 == name && !found++ { print $NF }'
}

needs_library() {
    [[ $(library "$1") ]] || skip "$1 is not installed"
}

# build_allocations NAME [FLAG]...
build_allocations() {
    "${COMPILER:-cc}" -O1 -w -D_GNU_SOURCE -pthread -I"$ROOT/samples" "$ROOT/tests/programs/allocations.c" "${@:2}" -o "$1"
}

assert_family_leaks() {
    local site
    for site in malloc calloc reallocarray aligned_alloc memalign posix_memalign valloc after_failure; do
        assert_bytes ";kept_$site;" 20000
    done
    assert_bytes ';kept_realloc;' 40000
    assert_bytes ';freed_' 0
}

# assert_forms BYTES: for each of the ten forms of new.
assert_forms() {
    local form
    for form in plain array nothrow array_nothrow aligned array_aligned aligned_nothrow \
        array_aligned_nothrow sized array_sized_aligned; do
        assert_bytes ";form_$form;" "$1"
    done
}
