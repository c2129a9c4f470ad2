/* The kernel reports only changes. This makes up the records for what was there before. */
#pragma once

#include "event/record.h"
#include "live/target.h"

/* The kernel's image, and with `modules` a mapping for each of those too. */
MUST_CHECK bool snapshot_kernel(const struct event *event, bool modules, struct record_sink *sink,
                                struct error *error);
/* The threads and mappings of the target's processes, or of every process. */
MUST_CHECK bool snapshot_tasks(const struct target *target, const struct event *event,
                               struct record_sink *sink, struct error *error);
/* Names a command ahead of the kernel, which starts sampling a moment before it does that. */
MUST_CHECK bool snapshot_command(int32_t pid, const char *path, const struct event *event,
                                 struct record_sink *sink, struct error *error);
