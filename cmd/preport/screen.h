/*
 * The whole of the terminal on stdout, for a display that redraws. It is put back however we end.
 */
#pragma once

#include "base/buffer.h"

void screen_enter(void);
void screen_leave(void);

size_t screen_rows(void);
/* Shows lines of printable text, cut to fit. */
void screen_show(struct str text);

enum screen_event {
    SCREEN_TIMEOUT,
    SCREEN_CHANGED, /* resized, or back from a stop */
    SCREEN_QUIT,    /* the user pressed q */
    SCREEN_OTHER_FD,
};

/* Also works without screen_enter(), as a plain wait. */
enum screen_event screen_wait(int other_fd, uint64_t deadline_ns);
