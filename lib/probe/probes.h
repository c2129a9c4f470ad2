/*
 * Probes on the entries and exits of functions, as events.
 *
 * They are defined in tracefs, since events of the uprobe PMU make fork fail when inherited. All of
 * one kind in one object share an event, whose samples say by their address which function it was.
 */
#pragma once

#include "event/event.h"
#include "live/target.h"
#include "symbol/search.h"

/* Also removes the probes of earlier runs that were killed. */
struct probes *probes_create(const struct search *search, struct error *error);
/* Removes the probes, whose events must have been closed. */
void probes_destroy(struct probes *probes);
/*
 * The same for a process about to die: safe in a signal handler, and closes all other descriptors.
 */
void probes_remove_abruptly(const struct probes *probes);

/* Takes "GLOB[,GLOB][@OBJECT]". `command` is as for object_path_find(). */
MUST_CHECK bool probes_add(struct probes *probes, struct str spec, const struct target *target,
                           const char *command, struct event_list *events, struct error *error);
