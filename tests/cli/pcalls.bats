#!/usr/bin/env bats
# pcalls on written traces, whose times are known, and on perf's own.

load common
load tracing

# edge TID MICROSECONDS entry|exit FUNCTION DEPTH [CPU]: a line of prec --functions.
edge() {
    printf 'app 10/%d [%03d] 5.%06d000: function:%s: (1000) sp=0x%x %16x %s+0x0 (/bin/app)\n' \
        "$1" "${6:-0}" "$2" "$3" $((0x7000 - 16 * $5)) 0x1000 "$4"
}

# syscall TID MICROSECONDS NUMBER [RESULT]
syscall() {
    printf 'app 10/%d [000] 5.%06d000: ' "$1" "$2"
    if (($# > 3)); then
        echo "raw_syscalls:sys_exit: NR $3 = $4"
    else
        echo "raw_syscalls:sys_enter: NR $3 (0, 0, 0, 0, 0, 0)"
    fi
}

bakery() {
    edge 10 0 entry bake 0
    edge 10 100 entry knead 1
    edge 11 150 entry knead 0 1
    edge 10 200 exit knead 1
    edge 11 350 exit knead 0 1
    edge 10 400 entry knead 1
    edge 10 700 exit knead 1
    edge 10 1000 exit bake 0
}

rows() {
    pcalls -x , "$@" | grep -v '^#'
}

@test "the default table has ftrace's columns, largest first" {
    assert_equal "$(bakery | pcalls | tr -s ' ')" ' Function Hit Time Avg s^2
 -------- --- ---- --- ---
 bake 1 1000.000 us 1000.000 us 0.000 us
 knead 3 600.000 us 200.000 us 10000.000 us'
}

@test "--by makes a table for each thread or CPU" {
    assert_equal "$(bakery | rows --by thread | cut -d , -f 2-5)" $'10,bake,1,1000.000\n10,knead,2,400.000\n11,knead,1,200.000'
    assert_equal "$(bakery | pcalls --by cpu | grep -A 3 '^CPU 1' | awk 'END { print $1, $2, $3 }')" 'knead 1 200.000'
}

@test "--tree has each call, and can be pruned" {
    assert_equal "$(bakery | rows --tree)" 'app,10,10,0,bake,/bin/app,5000000000,1000000,100.00,
app,10,10,1,bake;knead,/bin/app,5000100000,100000,10.00,
app,10,10,1,bake;knead,/bin/app,5000400000,300000,30.00,
app,10,11,0,knead,/bin/app,5000150000,200000,100.00,'
    assert_equal "$(bakery | rows --tree --max-depth 1 | cut -d , -f 5 | xargs)" 'bake knead'
    assert_equal "$(bakery | rows --tree --min-time 0.25ms | cut -d , -f 8 | xargs)" '1000000 300000'
    assert_matches "$(bakery | pcalls --tree)" $'process 10\n  thread 10 \\(app\\)\n.* 30.00%  app +knead\n  thread 11'
}

@test "--graph merges by path, and --folded gives self times" {
    assert_equal "$(bakery | rows --graph | cut -d , -f 1,3-5)" 'app,0,1200000,0
app;bake,1,1000000,600000
app;bake;knead,2,400000,400000
app;knead,1,200000,200000'
    assert_equal "$(bakery | pcalls --folded | tail -n +2)" $'app;bake 600000\napp;bake;knead 400000\napp;knead 200000'
    assert_equal "$(bakery | pcalls --folded --ordered | awk 'NR > 1 { print $2 / 1000 }' | xargs)" '100 100 200 300 300 200'
    assert_matches "$(bakery | pcalls --folded | pflame | grep -o '<title>bake[^<]*')" '\(1(\.0+)? ms, 83'
}

@test "statistics agree with a two-pass calculation" {
    awk 'BEGIN { srand(7)
        for (i = 0; i < 3000; i++) {
            ns = 1 + int(rand() * rand() * 900000); print ns >"durations"
            printf "app 1/1 [000] %d.000000000: raw_syscalls:sys_enter: NR 0 (0)\n", i + 1
            printf "app 1/1 [000] %d.%09d: raw_syscalls:sys_exit: NR 0 = %d\n", i + 1, ns, i % 3 ? 0 : -11
        } }' >samples
    awk '{ all[NR] = $1; sum += $1; if (NR == 1 || $1 < min) min = $1; if ($1 > max) max = $1 }
         END { mean = sum / NR
               for (i in all) variance += (all[i] - mean) ^ 2 / (NR - 1)
               printf "read,%d,%.3f,%.3f,%.3f\n", NR, sum / 1e3, mean / 1e3, variance / 1e6
               printf "app,1,read,%d,1000,%.6f,%.6f,%.6f,%.6f,%.2f\n", NR, sum / 1e6, min / 1e6,
                   mean / 1e6, max / 1e6, 100 * sqrt(variance / NR) / mean }' durations >expected
    assert_equal "$(rows --arch x86_64 samples && rows --arch x86_64 --summary samples)" "$(<expected)"
}

@test "system calls are named by the recording's architecture" {
    { syscall 10 0 63 && syscall 10 1 63 0 && syscall 10 2 999 && syscall 10 3 999 -38; } >samples
    assert_equal "$(rows --arch x86_64 samples | cut -d , -f 1 | xargs)" 'syscall_999 uname'
    assert_contains "$({ printf '# ========\n# arch : aarch64\n# ========\n' && cat samples; } | rows)" read,1,
}

@test "calls with no exit or no entry are hits, and leave the others' times alone" {
    {
        edge 10 0 entry bake 1
        edge 10 10 entry knead 2
        edge 10 500 entry knead 2
        edge 10 520 exit knead 2
        edge 10 600 exit bake 1
        edge 10 700 exit main 0
    } >samples
    run --separate-stderr -0 rows samples
    assert_equal "$output" $'bake,1,600.000,600.000,0.000\nknead,2,20.000,20.000,0.000\nmain,1,0.000,0.000,0.000'
    # shellcheck disable=SC2154 # run sets it
    assert_matches "$stderr" 'of 4 calls.* 1 with no exit.* 1 with no entry'
}

@test "a call that is open while events are lost has no duration" {
    {
        syscall 10 0 0
        echo '# lost : count = 2, time = 5.000005, cpu = 0'
        syscall 10 900 0 0
        syscall 10 910 0
        syscall 10 915 0 0
    } >samples
    run -0 rows --arch x86_64 samples
    assert_contains "$output" read,2,5.000,5.000,
    assert_matches "$output" '2 samples were lost.*1 open while events were lost'
}

@test "recordings with the same thread ids add up, as files or run together" {
    bakery >samples
    assert_contains "$(rows samples samples)" bake,2,2000.000,
    assert_contains "$(cat samples samples | rows)" bake,2,2000.000,
}

# branch MICROSECONDS FLAGS FROM TO: a line of perf script --itrace=cr -F +flags,+addr.
branch() {
    printf 'app  4201 [000]     5.%06d000: %10d  branches:u:   %-21s %16x %s+0x8 (/bin/app) => %16x %s+0x0 (/bin/app)\n' \
        "$1" 1 "$2" 0x401008 "$3" 0x402000 "$4"
}

@test "a hardware trace, with a tail call and a call to what is not traced" {
    {
        branch 0 'tr strt' unknown main
        branch 1 call main bake
        branch 2 call bake knead
        branch 5 return fold bake
        branch 6 'tr end  call' bake puts
        branch 16 'tr strt' unknown bake
        branch 19 'tr end  return' bake main
    } >samples
    assert_equal "$(pcalls --folded samples 2>&1 | tail -n +2)" $'app;bake 5000\napp;bake;knead 3000\napp;bake;puts 10000'
    refute_contains "$(pcalls -q --tree samples && pcalls -q --graph -x, samples)" ranches
}

@test "entry and return probes of perf probe, and a word on coarse times" {
    cat >samples <<'END'
app  4201 [000]     5.000010:         probe_app:walk: (401136)
app  4201 [000]     5.000020:         probe_app:walk: (401136)
app  4201 [000]     5.000030: probe_app:walk__return: (401136 <- 401150)
app  4201 [000]     5.000040:         probe:vfs_read: (ffffffff81000000)
app  4201 [000]     5.000045: probe:vfs_read__return: (ffffffff81000000 <- ffffffff81000100)
app  4201 [000]     5.000060: probe_app:walk__return: (401136 <- 4011f2)
END
    run -0 pcalls --folded samples
    assert_contains "$output" $'app;walk 35000\napp;walk;vfs_read 5000\napp;walk;walk 10000'
    assert_contains "$output" --ns
}

@test "perf's own raw_syscalls and syscalls events, and the summary of perf trace" {
    needs_perf
    needs_tracing
    local events
    for events in 'raw_syscalls:*' 'syscalls:sys_*_getppid,syscalls:sys_*_close'; do
        in_tracefs perf record -q --no-buildid-cache -e "$events" -o "$PWD/perf.data" "$PROGRAMS/calls" syscalls 50
        perf script --ns 2>/dev/null | pcalls -q --summary >ours
        assert_matches "$(<ours)" ' getppid +50 +0 '
        assert_matches "$(<ours)" ' close +[0-9]+ +50 '
    done
    in_tracefs perf trace -s -i "$PWD/perf.data.old" -o "$PWD/theirs" || skip "this perf has no trace"
    perf script --ns -i perf.data.old 2>/dev/null | pcalls -q --summary >ours
    local shown='Summary|syscall|msec|---|getppid|close'
    assert_equal "$(grep -E "$shown" ours | sort)" "$(grep -E "$shown" theirs | sort)"
}

@test "the kernel's trace_stat files are merged, with the variance pooled" {
    # Calls of 1, 2 and 3 us on one CPU, and of 10 and 20 on the other.
    local heading='  Function                               Hit    Time            Avg             s^2
  --------                               ---    ----            ---             ---'
    printf '%s\n' "$heading" '  vfs_read 3    6.000 us        2.000 us        1.000 us    ' >function0
    printf '%s\n' "$heading" '  schedule 1    1234567 us      1234567 us      0.000 us    ' \
        '  vfs_read 2    30.000 us       15.000 us       50.000 us   ' >function1
    local merged=$'schedule,1,1234567.000,1234567.000,0.000\nvfs_read,5,36.000,7.200,63.700'
    assert_equal "$(rows function0 function1)" "$merged"
    assert_equal "$(cat function0 function1 | rows)" "$merged"
    assert_equal "$(pcalls function0 function1 | rows)" "$merged"
    assert_contains "$(rows --by cpu function0 function1)" 1,vfs_read,2,30.000
    run -1 pcalls --tree function0
    assert_contains "$output" 'only totals'
    run -1 pcalls <<<"$heading"
    assert_contains "$output" 'lists no function'
}

@test "names cannot break a row or reach the terminal" {
    { edge 10 0 entry $'map<a,b>\e[2J' 0 && edge 10 1 exit x 0; } >samples
    assert_equal "$(rows samples)" 'map<a.b>\x1b[2J,1,1.000,1.000,0.000'
}

@test "input with no calls, and options that do not go together" {
    run -1 pcalls "$ROOT/samples/split.samples.txt"
    assert_contains "$output" 'prec --syscalls'
    bakery >samples
    run -1 pcalls --summary samples
    run -2 pcalls --tree --summary samples
    run -2 pcalls --max-depth 2 samples
    echo 'what is this' >>samples
    run -1 pcalls --strict samples
    assert_contains "$output" samples:9
}
