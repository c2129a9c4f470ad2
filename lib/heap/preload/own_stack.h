/* Copies the top of the calling thread's stack, and never touches a page that may not be there. */
#pragma once

#include "heap/shared.h"

#pragma GCC visibility push(hidden)

/* For the first thread of a program. */
void own_stack_note_main_thread(void);
/* From the message's stack pointer up, to the `room` bytes that follow the message. */
void own_stack_copy(struct heap_message *message, size_t room);

#pragma GCC visibility pop
