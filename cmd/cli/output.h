/* A command's output files, and the abrupt ends that must not leave half of one behind. */
#pragma once

#include "base/writer.h"

/* As writer_open(), but exits on failure. `path` may be NULL. */
void output_open(struct writer *out, const char *path);
/* The same, but returns: for a command that has another output to abandon. */
MUST_CHECK bool output_try_open(struct writer *out, const char *path, struct error *error);
/* Closes the output if `ok`, else abandons it. Prints any error and returns the exit status. */
int output_finish(struct writer *out, bool ok, struct error *error);

/* Has an abrupt end remove this file. `path` is copied. */
void output_remove_on_abort(const char *path);
/* Has an abrupt end call this, which must be safe in a signal handler. */
void output_call_on_abort(void (*clean_up)(void));

/* These two are safe in a signal handler. */
_Noreturn void output_abort(const char *message);
void output_die_of(int signal_number);
