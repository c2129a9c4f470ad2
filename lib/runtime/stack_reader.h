/* Reads the interpreted frames of sampled threads, in whichever language. For one thread. */
#pragma once

#include "runtime/interpreted_processes.h"

struct stack_reader_options {
    struct interpreted_processes *processes; /* if NULL, nothing is read */
    bool wants_lines;
};

struct stack_reader *stack_reader_create(const struct stack_reader_options *options);
void stack_reader_destroy(struct stack_reader *reader);

/*
 * Replaces `frames` with those of the sample's thread as they are now. The caller must show that it
 * stood still, and set `held` to HELD_LATE if it knows that it did not. Gives HELD_NOT_TRIED if its
 * process is not known to have an interpreter.
 */
enum held_read stack_reader_read(struct stack_reader *reader, const struct record *sample,
                                 struct buffer *frames);
/* For a blocked thread: gives the sample its frames as they are now, which `frames` then holds. */
void stack_reader_add_frames(struct stack_reader *reader, struct record *sample,
                             struct buffer *frames);
