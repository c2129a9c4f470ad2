/*
 * What each process was called at each moment: its command line, or the title that it put there.
 *
 * No record has that, so /proc is read: as soon as a process has a new image, and then again from
 * time to time while it is young or being sampled. A reading counts only if the records, which are
 * fetched once more after it, show that the process still had the same image.
 *
 * Any thread may call any of these. Times are by the kernel's clock.
 */
#pragma once

#include "event/record.h"
#include "process/command_line.h"

/* By this long after a sample, a title that its process had then and has kept is known. */
#define TITLES_SETTLED_NS (500 * NS_PER_MS)

struct titles *titles_create(void);
void titles_destroy(struct titles *titles);

/* Gives titles_note() all the records that there are by now. False if it cannot. */
typedef bool titles_catch_up_fn(void *context);

/* Until this is called nothing is read. Call it before there are other threads. */
void titles_set_source(struct titles *titles, titles_catch_up_fn *catch_up, void *context);
/* For a process that is about to exec `argv`, and may be gone before it can be read. */
void titles_expect(struct titles *titles, int32_t pid, char *const *argv);

/* Takes the records of tasks as they leave the rings, in any order. It never reads /proc. */
void titles_note(struct titles *titles, const struct record *record);
/* Records may be missing in that time, so any process may have a new image. */
void titles_note_loss(struct titles *titles, struct time_span span);
/* Makes the readings that are due. Returns how long it is until the next call should come. */
uint64_t titles_read_due(struct titles *titles);

/* It may read /proc, and wait a moment for an exec to end. */
struct title titles_find(struct titles *titles, int32_t pid, uint64_t time_ns);
/* Now and then, forgets what came before. Any earlier time then has the title of this one. */
void titles_sweep(struct titles *titles, uint64_t time_ns);
