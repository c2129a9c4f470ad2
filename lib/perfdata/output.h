/*
 * Where a recording may go. Its header is rewritten as it grows, so of all that base/destination.h
 * allows it takes only what can seek.
 */
#pragma once

#include "base/destination.h"

/*
 * For use before a command is started: changes nothing, and never waits. Sets `takes_stdout` if
 * the recording will go there, in which case nothing else may.
 */
MUST_CHECK bool perfdata_output_check(const char *path, bool *takes_stdout, struct error *error);

/*
 * Returns a descriptor, or -1. An existing file is kept as PATH.old. The new one is private, and
 * under sudo it belongs to the invoking user.
 */
int perfdata_output_open(struct destination *destination, struct error *error);
