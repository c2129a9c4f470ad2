/* For the threads that work for microseconds, but must do so at once on a busy machine. */
#pragma once

#include <stdbool.h>

/* Applies to the calling thread, and to threads that it starts later. It may do nothing. */
void urgency_raise(void);
/* Where that is allowed, to above every usual thread and no real-time one. False if not. */
bool urgency_raise_to_real_time(void);
