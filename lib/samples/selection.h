/* Which samples are wanted. Zeroed is all of them; a part that is empty does not narrow it. */
#pragma once

#include "base/ranges.h"
#include "samples/sample.h"

typedef ARRAY(struct str) selection_names;

struct selection {
    ranges pids, tids, cpus;
    ranges times_ns;
    selection_names comms, events; /* views of the caller's text */
};

/* Adds the items of "a,b". Commas between slashes, as in an event's terms, do not separate. */
void selection_add_names(selection_names *names, struct str list, bool are_events);
/* Adds the windows of "1.5,2.5 7,", in seconds; either end may be left out. */
bool selection_add_times(struct selection *selection, struct str list);

bool selection_has_event(const struct selection *selection, struct str event);
/* Fails if the sample lacks a field that the selection goes by. */
MUST_CHECK bool selection_test(const struct selection *selection, const struct sample *sample,
                               bool *selected, struct error *error);
void selection_deinit(struct selection *selection);
