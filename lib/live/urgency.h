/* For the threads that work for microseconds, but must do so at once on a busy machine. */
#pragma once

/* Applies to the calling thread, and to threads that it starts later. It may do nothing. */
void urgency_raise(void);
