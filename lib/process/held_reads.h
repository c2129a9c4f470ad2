/*
 * What to read from a sampled thread before it runs on: the part of its stack that the kernel's
 * copy lacks. The mappings and the unwinder show when copies run out, and the threads of
 * live/pinned_readers.h ask what to read. Any thread may call these.
 *
 * What is kept here about a process may be out of date. That can make a read too short or too long,
 * but never wrong.
 */
#pragma once

#include "event/record.h"

/* No more of a stack is read than this. */
#define LONGEST_HELD_READ (32 * MIB)

struct held_reads *held_reads_create(void);
void held_reads_destroy(struct held_reads *reads);

/*
 * For the unwinder: its walk went beyond the sample's bytes. Returns why there were no more, which
 * is HELD_NEVER if the stack itself ends there.
 */
enum held_read held_reads_note_ran_out(struct held_reads *reads, const struct record *sample);
/* For the unwinder: this sample had a held read, and its walk took so many bytes to end. */
void held_reads_note_used(struct held_reads *reads, const struct record *sample, size_t used);
/* For the unwinder: this sample's process is not the target's. */
void held_reads_note_foreign(struct held_reads *reads, const struct record *sample);
/* For the unwinder: the process has ended. */
void held_reads_note_ended(struct held_reads *reads, int32_t pid);

/* Now and then, forgets idle processes. */
void held_reads_sweep(struct held_reads *reads, uint64_t time_ns);
/* Whether copies have run out lately. Sweeps too. */
bool held_reads_are_wanted(struct held_reads *reads, uint64_t time_ns);

/*
 * Sees from the mappings whether the stack goes on beyond a full copy, and if so wants reads for a
 * moment. This does not wait for the unwinder, which may be opening a file. False if it cannot
 * tell.
 */
bool held_reads_judge(struct held_reads *reads, const struct record *sample);
/* The same, and says how many bytes to read from the sample's stack pointer up; 0 if the copy
 * should do. */
size_t held_reads_measure(struct held_reads *reads, const struct record *sample);
/*
 * Replaces `stack` with up to `size` bytes. The caller must show that the thread stood still; this
 * only gives HELD_LATE where it plainly did not.
 */
enum held_read held_reads_take(struct held_reads *reads, const struct record *sample, size_t size,
                               struct buffer *stack);
