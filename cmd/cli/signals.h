/* What the handlers of filters and of recorders have in common. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/*
 * For a handler to call on each signal that says stop: whether one came before. `timeout` signals
 * its child and then its whole group, so those that come within a moment of the first do not count.
 */
bool signal_is_repeat(void);

/* What nohup or a shell's & set to be ignored stays so. */
void signal_handle_unless_ignored(int signal_number, const struct sigaction *action);
