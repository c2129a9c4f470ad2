/*
 * Pairs the entries and exits of each thread into calls.
 *
 * Every call is a hit, but only one whose entry and exit were both seen, with no loss in between,
 * has a duration. An observer hears of each as it opens and closes, so it need keep nothing.
 */
#pragma once

#include "base/intern.h"
#include "calls/boundary.h"
#include "calls/trace_state.h"
#include "samples/comments.h"

struct function {
    struct str name, object; /* printable */
    bool is_syscall;
};

enum call_flaw {
    CALL_NO_ENTRY = 1, /* the first two are as in perf's calls table */
    CALL_NO_EXIT = 2,
    CALL_SPANS_LOSS = 4,
    CALL_MEETS_GAP = 8, /* in a hardware trace, which is why it has no exit */
};

struct call {
    uint32_t function;
    enum boundary_match match;
    uint64_t sp;
    uint64_t entry_ns, exit_ns; /* with no exit, the last time that it was known to be running */
    uint32_t cpu;
    unsigned flaws;
    bool failed;  /* a system call that returned an error */
    bool looping; /* the next entry is only the top of its loop */
    uint64_t losses_before;
    uint64_t memo[3];  /* the observer's own; zero when it opens */
    uint64_t branches; /* once it is closed, if it is of a hardware trace */
    struct call_trace trace;
};

struct traced_thread {
    uint32_t index;
    int32_t pid, tid; /* -1 if unknown */
    struct str comm;  /* the latest; printable */
    uint64_t syscall_boundaries;
    uint64_t last_ns;
    uint64_t highest_sp;     /* of any boundary so far */
    ARRAY(struct call) open; /* outermost first */
    struct thread_trace trace;
};

/* Embed this as the first member. Each may be NULL. The call is the last of the thread's `open`. */
struct call_observer {
    void (*opened)(struct call_observer *observer, struct traced_thread *thread, struct call *call);
    void (*closed)(struct call_observer *observer, struct traced_thread *thread, struct call *call);
    /* Time that passed in the call itself, and in none below it. */
    void (*elapsed)(struct call_observer *observer, struct traced_thread *thread, struct call *call,
                    uint64_t time_ns);
};

/* Call pairing_init(); `sink` then takes the samples. */
struct pairing {
    struct sample_sink sink;
    const struct stream_info *info;
    struct call_observer *observer;
    struct interner function_keys, texts;
    ARRAY(struct function) functions;
    ARRAY(struct traced_thread *) threads;
    struct table threads_by_id;
    struct buffer scratch, key;

    uint64_t boundaries, other_samples, losses;
    uint64_t calls, without_entry, without_exit, spanning_loss;
    bool has_precise_times;
    /* Of hardware traces. */
    uint64_t branches, gaps, branches_of_no_kind;
    bool has_timeless_branches, counts_jumps;
};

void pairing_init(struct pairing *pairing, const struct stream_info *info,
                  struct call_observer *observer);
/* Closes the calls that are still open. */
void pairing_finish(struct pairing *pairing);
/* Says how many calls have no duration and why, and whether the times are coarse. */
void pairing_report(const struct pairing *pairing, const struct notices *notices);
/* For those who show branch counts: says if they lack the jumps. */
void pairing_report_branches(const struct pairing *pairing, const struct notices *notices);
void pairing_deinit(struct pairing *pairing);

/* The id of a function that may be new. */
uint32_t pairing_function(struct pairing *pairing, struct function function);

static inline struct call *call_parent(const struct traced_thread *thread, struct call *call)
{
    size_t depth = (size_t)(call - thread->open.items);
    return depth ? &thread->open.items[depth - 1] : NULL;
}
