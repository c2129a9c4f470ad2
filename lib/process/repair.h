/*
 * While recording, /proc makes up for what the records miss: those that were lost, a process or a
 * mapping that was never announced, and every unmapping.
 *
 * The records lag behind the process, so a snapshot takes effect only when they reach the time at
 * which it was taken. Until then, a process that a loss may have touched keeps just the mappings
 * that the snapshot confirms. Its other frames are unknown, and never those of an earlier image.
 *
 * Every change is made as a record, so a recording has it too.
 */
#pragma once

#include "process/tasks.h"

/* `sink` must apply each record that it gets to `tasks`. */
struct repair *repair_create(struct tasks *tasks, struct record_sink *sink);
void repair_destroy(struct repair *repair);

/* Takes every record, before it is applied. */
MUST_CHECK bool repair_prepare_for(struct repair *repair, const struct record *record,
                                   struct error *error);
/* After a sample of the thread was unwound. `has_missed` if it led to an unmapped address. */
void repair_after_sample(struct repair *repair, const struct thread *thread, uint64_t time_ns,
                         bool has_missed);
