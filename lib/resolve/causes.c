#include "resolve/causes.h"

#include "built_in.h"

#define JIT_FLAGS                                                                                  \
    "run node with --perf-basic-prof, java with -XX:+UnlockDiagnosticVMOptions "                   \
    "-XX:+DumpPerfMapAtExit, or see pflame(7)"
#define MAP_NOT_READ "JIT code whose map was not read, as "
#define LARGER_THAN_COPY "the stack is larger than the copy"
#define DEBUG_PACKAGE "install its debug package (-dbgsym, -dbg or -debuginfo)"

enum {
    LARGEST_COPY = 65528
};

static const char *why_unmapped(const struct queued *sample)
{
    if (sample->pid == 0)
        return "its task is outside the recorder's pid namespace; record from outside the "
               "container";
    return "no mapping was recorded there";
}

static const char *why_not_open(const struct search *search, const struct object *object)
{
    switch (object->state) {
    case OBJECT_UNOPENED:
        return "the kernel made that code, and no file describes it";
    case OBJECT_NOT_ELF:
        return object->pe ? "precompiled .NET code that its file does not describe"
                          : "the file that holds the code is not ELF";
    case OBJECT_FORBIDDEN:
        return "this user may not read the file; run with sudo";
    case OBJECT_NO_DESCRIPTOR:
        return "no file descriptor was left to open it with; raise ulimit -Hn";
    case OBJECT_MISMATCHED:
        if (!search->live)
            return "the file here is not the one that ran";
        /* fall through */
    default:
        return search->live ? "the file was deleted or replaced before it could be opened"
                            : "the file that ran cannot be found; point --symfs at a copy of that "
                              "machine's files";
    }
}

static const char *why_copy_ran_out(const struct queued *sample)
{
    const struct event *event = sample->event;
    switch (sample->held) {
    case HELD_NOT_TRIED:
        return LARGER_THAN_COPY ", and prec had yet to see that it must read more; a longer run "
                                "makes up for that";
    case HELD_LATE:
        return LARGER_THAN_COPY ", and the thread ran on before the rest could be read; that is "
                                "rare as root, or on CPUs that are not overloaded";
    case HELD_SHUT_OUT:
        return LARGER_THAN_COPY ", and the rest can be read only from the same CPU; run prec in a "
                                "cpuset that has the program's CPUs";
    case HELD_FORBIDDEN:
        return LARGER_THAN_COPY ", and this user may not read the rest; run with sudo";
    case HELD_TOO_COSTLY:
        return LARGER_THAN_COPY ", and reading the rest each time would slow the program too much; "
                                "use a lower -F";
    case HELD_READ:
        return "the stack is larger than what was read of it, which is at most 32 MiB";
    default:
        break;
    }
    if (event->attr.freq || event_is_clock(event))
        return LARGER_THAN_COPY "; prec reads the rest too, unless --call-graph has a size";
    return event->attr.sample_stack_user < LARGEST_COPY
               ? LARGER_THAN_COPY "; record with --call-graph dwarf,65528"
               : LARGER_THAN_COPY "; 65528 bytes is the kernel's limit, but frame "
                                  "pointers reach further";
}

const char *cause_of_truncation(const struct search *search, const struct queued *sample)
{
    const struct perf_event_attr *attr = &sample->event->attr;
    const struct object *object =
        sample->location_count ? sample->locations[sample->location_count - 1].object : NULL;
    if (sample->event->is_from_trace)
        return "the outer calls came before the trace or a gap in it, or lie deeper than --itrace "
               "asks for, which can be as deep as g1024";
    if (!(attr->sample_type & PERF_SAMPLE_STACK_USER))
        return attr->sample_max_stack == UINT16_MAX
                   ? "prec could not unwind them further, and said why as it recorded"
                   : "the recorded chain ends there; prec's default unwinder needs no frame "
                     "pointers";
    if (sample->end == WALK_COPY_RAN_OUT)
        return why_copy_ran_out(sample);
    if (sample->end == WALK_OTHER_STACK)
        return "a signal handler ran on a stack of its own (sigaltstack), which only frame "
               "pointers lead out of; build with -fno-omit-frame-pointer";
    if (sample->end == WALK_STACK_SWITCH)
        return "Go and C call each other across two stacks, and only frame pointers lead from one "
               "to the other; build the C code with -fno-omit-frame-pointer (in CGO_CFLAGS)";
    if (sample->end == WALK_NO_REGISTER && sample->event->starts_wait)
        return sample->event->unsupported
                   ? "the frame pointer of a blocked thread cannot be read without privilege; use "
                     "sudo"
                   : "the frame pointer of a thread that was blocked before the attach, or whose "
                     "wait was not sampled, cannot be read; "
                     "start the program under prec, or use a higher -F";
    if (!object)
        return why_unmapped(sample);
    if (object->kind == OBJECT_JIT)
        return "JIT code with no frame pointer; run java with -XX:+PreserveFramePointer, or see "
               "pflame(7)";
    if (object->kind == OBJECT_INTERPRETED && sample->interpreted == INTERPRETED_NONE)
        return "the runtime's own tables did not lead to the caller, as when its code had just "
               "been replaced, or it had exited";
    if (object->kind == OBJECT_INTERPRETED)
        return "native code with no unwind tables, such as a JIT's; the interpreted frames are "
               "all there";
    if (object->state != OBJECT_OPEN)
        return why_not_open(search, object);
    if (places_file_findings(object).has_changed)
        return "the file was written over while it was being read";
    if (sample->end == WALK_LOST_TRACK)
        return "its stack was not in memory, or its unwind tables are wrong there";
    return HAS_CAPSTONE ? "code with no unwind tables; build it with -fasynchronous-unwind-tables"
                        : "code with no unwind tables; build it with -fasynchronous-unwind-tables, "
                          "or pflame with Capstone, which this build leaves out";
}

const char *cause_of_no_weaving(const struct queued *sample)
{
    if (!(sample->event->attr.sample_type & PERF_SAMPLE_STACK_USER))
        return "they are read only with the default --call-graph, dwarf";
    if (sample->event->starts_wait && sample->why_missing != HELD_FORBIDDEN &&
        sample->why_missing != HELD_TORN && sample->why_missing != HELD_READ)
        return "the wait was over before they could be read";
    switch (sample->why_missing) {
    case HELD_NEVER:
        return "they are read only for events that are sampled by time, or with -F";
    case HELD_NOT_TRIED:
        return "prec had yet to see the interpreter start; a longer run makes up for that";
    case HELD_LATE:
        return "the thread ran on before it could be read, as it does while it changes its "
               "mappings, or without root on overloaded CPUs";
    case HELD_SHUT_OUT:
        return "they can be read only from the same CPU; run prec in a cpuset that has the "
               "program's CPUs";
    case HELD_FORBIDDEN:
        return "this user may not read that process's memory; run with sudo, or if it is "
               "kernel.yama.ptrace_scope = 1 that forbids it, start the program under prec";
    case HELD_TOO_COSTLY:
        return "reading them each time would slow the program too much; use a lower -F";
    default:
        return "what was read made no sense; either the frames were just changing, or this build "
               "lays them out in a way of its own";
    }
}

static const char *why_jit_has_no_name(const struct jit_progress *progress)
{
    static const char *const refusals[] = {
        [JIT_NOT_REGULAR] = MAP_NOT_READ "it is not a regular file",
        [JIT_OTHER_USERS] = MAP_NOT_READ "it belongs to another user",
        [JIT_OLDER_THAN_PROCESS] = MAP_NOT_READ "it is older than the process",
        [JIT_NEWER_THAN_PROCESS] = MAP_NOT_READ "it was written after the process had ended",
        [JIT_UNREADABLE] = MAP_NOT_READ "this user may not; run with sudo",
    };
    enum jit_refusal refusal = jit_names_refusal(progress->names);
    if (refusal)
        return refusals[refusal];
    if (jit_names_lack_clock(progress->names))
        return "JIT code at a reused address, whose jitdump goes by an unknown clock; have it use "
               "CLOCK_MONOTONIC";
    if (progress->wait == JIT_WAIT_OVERFLOWED)
        return "JIT code whose map had not come when the queue was full; record with -o FILE";
    if (progress->wait == JIT_WAIT_RAN_OUT)
        return "JIT code that no map describes; " JIT_FLAGS "; for another map that comes only at "
               "exit, record with -o FILE";
    return "JIT code that no map describes; " JIT_FLAGS;
}

const char *cause_of_trampoline(void)
{
    return "the interpreter's entry stands for every function that it runs; prec names those by "
           "default, if the program writes no perf map or jitdump";
}

static const char *why_stripped(const struct search *search)
{
    if (!search->downloads)
        return "it is stripped; " DEBUG_PACKAGE " or set DEBUGINFOD_URLS";
    if (downloads_were_cut_short(search->downloads))
        return "it is stripped, and debuginfod was skipped or given up; " DEBUG_PACKAGE;
    return "it is stripped, and no server in DEBUGINFOD_URLS gave its debug file; " DEBUG_PACKAGE;
}

const char *cause_of_no_name(const struct search *search, struct places *places,
                             const struct queued *sample, const struct location *location)
{
    struct object *object = location->object;
    if (!object) {
        bool is_walked_blindly = !location->is_leaf && sample->pid != 0 &&
                                 !(sample->event->attr.sample_type & PERF_SAMPLE_STACK_USER);
        return is_walked_blindly ? "these come of walking frame pointers through code that has none"
                                 : why_unmapped(sample);
    }
    if (object->kind == OBJECT_JIT)
        return why_jit_has_no_name(places_known_jit_progress(object));
    if (object->kind == OBJECT_INTERPRETED && (search->live || places_is_stored(places, location)))
        return "the runtime had moved or freed what names them, or had exited, before that could "
               "be read";
    if (object->kind == OBJECT_INTERPRETED)
        return "the recorder had not stored their names when it ended";
    if (object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE)
        return "the kernel's symbols are hidden or do not match";
    struct file_findings findings = places_file_findings(object);
    if (object->state != OBJECT_OPEN && !places_is_stored(places, location))
        return why_not_open(search, object);
    if (findings.has_changed)
        return "the file was written over while it was being read";
    if (object->kind == OBJECT_VDSO)
        return "it is stripped; its symbols come with the kernel's debug package";
    return findings.is_stripped ? why_stripped(search) : "its symbols do not cover that code";
}
