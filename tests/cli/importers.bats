#!/usr/bin/env bats
# What must follow when a row is added to the table of importers.

load common

@test "every format of --from is in the help, the manual and the completions" {
    run -2 pcollapse --from no-such-format
    local formats=${lines[0]##*choose from: } format
    assert_contains "$formats" 'samples folded bpftrace'
    for format in $formats; do
        assert_contains "$(pcollapse --help | grep -e '--from FORMAT')" "$format"
        grep -qE "Cm $format( |$)" "$ROOT/man/pcollapse.1" || fail "pcollapse.1 lacks $format"
    done
    assert_contains "$(<"$ROOT/cmd/install/completion-values.sh")" "--from) echo $formats ;;"
}
