/* Which samples are wanted. Zeroed is all of them; a part that is empty does not narrow it. */
#pragma once

#include "base/ranges.h"
#include "samples/sample.h"
#include "samples/time_windows.h"

typedef ARRAY(struct str) selection_names;

struct selection {
    ranges pids, tids, cpus;
    struct time_windows times;
    selection_names comms, events; /* views of the caller's text */
    stretches parts; /* of the sample last tested, if it is a wait: what `times` has of it */
};

/* Adds the items of "a,b". Commas between slashes, as in an event's terms, do not separate. */
void selection_add_names(selection_names *names, struct str list, bool are_events);

bool selection_has_event(const struct selection *selection, struct str event);
/* Fails if the sample lacks a field that the selection goes by. */
MUST_CHECK bool selection_test(struct selection *selection, const struct sample *sample,
                               bool *selected, struct error *error);
void selection_deinit(struct selection *selection);
