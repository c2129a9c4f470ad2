/* The tasks and their mappings as records again, for a file that has to open without its past. */
#pragma once

#include "process/tasks.h"

/* Gives the sink records of `event` from which a replay arrives at `tasks` as they are now. */
MUST_CHECK bool tasks_restate(const struct tasks *tasks, const struct event *event,
                              struct record_sink *sink, struct error *error);
/* What a record would say of it. */
struct record_map restate_mapping(const struct mapping *mapping);
