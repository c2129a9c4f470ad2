#!/usr/bin/env bats
# pstat on workloads with known counts, beside perf stat.

load common
load tracing

setup() {
    common_setup
    needs_sampling
}

# field EVENT COLUMN: of the file counts, which -x, wrote.
field() {
    awk -F , -v event="$1" -v column="$2" '$3 ~ "^" event "(:u)?$" { print $column }' counts
}

shape() {
    sed -E -e '/^(#|$)/d' -e 's/[0-9]+/N/g' -e 's|[KM]/sec|/sec|' "$1"
}

# attributes COMMAND...: what it asks of the kernel for hardware, cache and raw events.
attributes() {
    strace -X raw -v -e trace=perf_event_open -o calls "${INJECT[@]}" "$@" >/dev/null 2>&1
    # strace takes a config apart, as in 0x1<<16|0x2.
    local line
    while read -r line; do
        [[ $line =~ \ config=([^,]*) ]]
        printf '%s config=%#x%s\n' "${line%% config=*}" $((BASH_REMATCH[1])) "${line#*"${BASH_REMATCH[0]}"}"
    done < <(grep -E '\(\{type=(0|0x[34])[, ]' calls)
}

# The fields that say what is counted, where they are not 0. perf sets exclude_guest unasked.
WHAT='type|config|pinned|exclude_(user|kernel|hv|idle|host)|precise_ip'

@test "tracepoints are counted exactly, in threads and children, as by perf stat" {
    needs_tracing
    local events=syscalls:sys_enter_getppid,syscalls:sys_enter_close
    local command=(sh -c "'$PROGRAMS/calls' syscalls 700; '$PROGRAMS/calls' syscalls 300")
    pstat -x, -o counts -e "$events" "${command[@]}"
    assert_equal "$(field syscalls:sys_enter_getppid 1)" 1001 # the shell makes one
    needs_perf
    in_tracefs perf stat -x, -o "$PWD/theirs" -e "$events" "${command[@]}"
    assert_equal "$(cut -d , -f 1-3 counts)" "$(grep '^[0-9]' theirs | cut -d , -f 1-3)"
}

# bats test_tags=alone
@test "time and faults are those of perf stat, in the same columns and keys" {
    needs_perf
    local form events=task-clock,page-faults,cycles
    for form in -j '-r2 -x,' '-x,'; do
        # shellcheck disable=SC2086 # a form is several words
        "$PROGRAMS/clocked" all pstat -q $form -o counts -e "$events" "$SAMPLES/split" 1
        # shellcheck disable=SC2086
        perf stat $form -o theirs -e "$events" "$SAMPLES/split" 1
        assert_equal "$(shape counts | head -n 2)" "$(shape theirs | head -n 2)"
    done
    assert_between "$(field task-clock 1)" 100 "$(<all)"
    local faults
    faults=$(awk -F , '/page-faults/ { print $1 }' theirs)
    assert_between "$(field page-faults 1)" $((faults - 10)) $((faults + 10))
}

@test "the summary goes to stderr, and the command keeps its streams and status" {
    run --separate-stderr -7 pstat -q sh -c 'cat; exit 7' <<<hello
    assert_equal "$output" hello
    # shellcheck disable=SC2154 # run sets it
    assert_matches "$stderr" 'msec task-clock.* CPUs utilized.*page-faults.*cycles.*seconds time elapsed.*seconds user'
    # shellcheck disable=SC2016 # the inner shell expands it
    run -137 pstat sh -c 'kill -KILL $$'
    run -127 pstat ./missing
    refute_contains "$output" task-clock
}

@test "--json is JSON, whatever the event is called" {
    needs_command jq
    pstat -q --json -o counts -e 'task-clock,software/config=2,name=a"b\/' true
    assert_matches "$(jq -r '.event + " " + .unit' counts | paste -s)" $'^task-clock(:u)? msec\ta"b\\\\'
}

@test "-r gives the mean and its standard error" {
    needs_tracing
    echo 0 >n
    # shellcheck disable=SC2016 # the inner shell expands it
    pstat -r 3 -x, -o counts -e syscalls:sys_enter_getppid \
        sh -c 'read -r n <n; echo $((n + 100)) >n; exec "$0" syscalls $((n + 99))' "$PROGRAMS/calls"
    # 100, 200 and 300: a deviation of 100, over the root of 3, is 28.87% of 200.
    assert_equal "$(cut -d , -f 1,4 counts)" 200,28.87%
}

# bats test_tags=alone
@test "-I prints intervals that add up" {
    "$PROGRAMS/clocked" all pstat -q -I 40 -x, -o counts -e task-clock "$SAMPLES/split" 2
    assert_between "$(wc -l <counts)" 3 10000
    assert_between "$(awk -F , '{ sum += $2 } END { print sum }' counts)" 200 "$(<all)"
    sort -c -n counts
}

@test "a group runs together, and takes modifiers beside its members' own" {
    needs_kernel_sampling
    pstat -x, -o counts -e '{task-clock,faults:u,minor-faults}:kD' true
    assert_equal "$(cut -d , -f 3 counts | xargs)" 'task-clock:kD faults:ukD minor-faults:kD'
    assert_equal "$(cut -d , -f 4 counts | uniq | wc -l)" 1
    assert_between "$(field faults:ukD 1)" 10 10000
}

@test "what the machine lacks is marked, and the rest is counted" {
    pstat -q -x, -o counts -d -e '{software/config=999/,faults}' true
    assert_matches "$(<counts)" '^<not supported>,,software/config=999/.*LLC-load-misses'
    assert_between "$(field faults 1)" 10 10000
}

@test "-p and -t count a running process until it ends" {
    local option target
    mkfifo pid go ctl ack
    for option in -p -t; do
        # shellcheck disable=SC2016 # the inner shell expands it
        start "$PROGRAMS/clocked" all sh -c 'echo $$ >pid; : <go; exec "$0" 4' "$SAMPLES/split" >/dev/null
        target=$!
        start pstat -q -x, -o counts -e task-clock --control fifo:ctl,ack "$option" "$(<pid)"
        # The work starts once pstat answers, so all of it must be counted.
        echo ping >ctl
        read -r -d '' <ack
        : >go
        assert_exits 0 $!
        assert_exits 0 "$target"
        assert_between "$(field task-clock 1)" 390 "$(<all)"
    done
}

# bats test_tags=alone
@test "-a counts the time of every CPU" {
    needs_system_sampling
    pstat -x, -o counts -a --duration 0.5
    local cpus
    cpus=$(getconf _NPROCESSORS_ONLN)
    assert_between "$(field cpu-clock 6)" "$((cpus - 1)).7" $((2 * cpus))
}

@test "Ctrl-C still gives the counts" {
    start pstat -x, -o counts sh -c 'touch running; exec sleep 100'
    wait_until test -e running
    kill -INT -- -$!
    assert_exits 130 $!
    assert_between "$(field page-faults 1)" 10 10000
}

@test "hardware, cache and raw events have the attributes that perf stat -vv shows" {
    needs_perf
    needs_strace
    local events
    events=$(prec -q --list | awk '$2 == "hardware" || $2 == "cache" { printf "%s,", $1 }')
    events+=cpu-cycles:u,branch-instructions:k,cycles:ppu,cycles:h,cycles:I,cycles:D,cycles:G,r1c2,r5301b1:u
    [[ ! -e /sys/bus/event_source/devices/cpu_core ]] || skip "perf splits events on a hybrid CPU"
    perf stat -vv -e "$events" true 2>&1 | awk -v what="^($WHAT)\$" '
        /^perf_event_attr:/ { line = "" }
        $1 ~ what && $2 != 0 { line = line " " $1 "=" $2 }
        /^sys_perf_event_open:/ { print line }' | sort -u >theirs
    attributes pstat -e "$events" true | awk -v what="^($WHAT)=" '
        { gsub(/ \/\*[^*]*\*\/|.*\{/, ""); sub(/^type=0x/, "type="); line = ""
          for (i = 1; i <= split($0, all, ", "); i++)
              if (all[i] ~ what && all[i] !~ /=0$/) line = line " " all[i]
          print line }' | sort -u >ours
    diff theirs ours
    assert_between "$(wc -l <ours)" 50 60
}

@test "on a hybrid CPU an event is opened for each type of core" {
    needs_root
    needs_strace
    unshare -m true || skip "cannot make a mount namespace"
    mkdir -p pmus/cpu_core/{format,events} pmus/cpu_atom
    echo 4 >pmus/cpu_core/type
    echo 0 >pmus/cpu_core/cpus
    echo config:0-7,32-35 >pmus/cpu_core/format/event
    echo config:8-15 >pmus/cpu_core/format/umask
    echo event=0x1cd,umask=2 >pmus/cpu_core/events/mem-loads
    echo 10 >pmus/cpu_atom/type
    echo 1-3 >pmus/cpu_atom/cpus
    INJECT=(-e inject=perf_event_open:retval=999)
    configs() {
        # shellcheck disable=SC2016 # the inner shell expands it
        attributes unshare -m sh -c 'mount --bind pmus /sys/bus/event_source/devices && exec "$@"' - pstat "$@" true |
            sed -n 's/.* config=\([^,]*\),.* inherit=1.*/\1/p' | xargs
    }
    assert_equal "$(configs -e instructions)" '0x400000001 0xa00000001'
    assert_equal "$(configs -e cpu_atom/instructions/)" 0xa00000001
    assert_equal "$(configs -e cpu_core/mem-loads/,cpu_core/event=0x3c,umask=1/)" '0x1000002cd 0x13c'
}

@test "options that do not go together" {
    run -2 pstat -x, --json true
    run -2 pstat -r 2 -I 100 true
    run -2 pstat -r 2 -p 1
    run -2 pstat
}
