/*
 * Puts bytes into a pipe at half the cost of write(), which allocates, charges and frees a page for
 * every 4 KiB, and copies under the lock that the reader needs.
 *
 * Here they are copied into a huge page, and the pipe is given references to that. A reader that
 * splices can keep those for any time, so no byte is written twice: a full page is left to the
 * kernel, which frees it after the last reference, and a new one takes its address.
 */
#pragma once

#include "base/str.h"

/* Zeroed is ready for use. */
struct pipe_pages {
    char *mapping;
    size_t turn;     /* which huge page in it is being filled */
    size_t used;     /* of that one */
    bool is_refused; /* for want of a pipe, of huge pages or of vmsplice() */
};

/* Returns the bytes that it did not pass on. They are for write(), which finds any error. */
struct str pipe_pages_send(struct pipe_pages *pages, int fd, struct str bytes);
void pipe_pages_deinit(struct pipe_pages *pages);
