# For the workers*.bats files. Load it after recording.

# same_for_any_number ARGUMENT...: pscript prints the same, and says the same, with 1 to 32.
same_for_any_number() {
    pscript -j 1 "$@" >alone 2>said-alone
    assert_between "$(count_lines -v '^#' alone)" 200 1e9
    local workers
    for workers in 2 5 32; do
        pscript -j $workers "$@" >shared 2>said-shared
        cmp alone shared
        diff said-alone said-shared
    done
}

# has_workers PID COMMAND
has_workers() {
    has_thread "$1" "$2:unwind+" && has_thread "$1" "$2:name+"
}
