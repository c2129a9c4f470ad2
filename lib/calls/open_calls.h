/* For the parts of the pairing: a thread's stack of open calls, and what the observer hears of it.
 */
#pragma once

#include "calls/pairing.h"

/* Puts the time since the thread's last boundary down to its innermost call. */
void open_calls_pass_time(struct pairing *pairing, struct traced_thread *thread, uint64_t now_ns);
/* It begins at the thread's last time. */
void open_calls_push(struct pairing *pairing, struct traced_thread *thread, struct call call,
                     const struct sample *sample);
/* Closes all but the outermost `depth`, with these flaws beside their own. */
void open_calls_close_to(struct pairing *pairing, struct traced_thread *thread, size_t depth,
                         unsigned flaws);
