/*
 * Files from the debuginfod servers in DEBUGINFOD_URLS, through the client's cache.
 *
 * A wait of over a second is announced. A server that stays silent is given up for the rest of the
 * run, after which the others and the cache still serve. Any thread may ask.
 */
#pragma once

#include "base/build_id.h"

enum download_kind {
    DOWNLOAD_DEBUG_FILE,
    DOWNLOAD_EXECUTABLE,
};

/*
 * NULL if no servers are named. The client takes its servers only from the environment, so this
 * takes that variable over: call it after forking any command, and before starting any thread.
 */
struct downloads *downloads_create(const struct notices *notices);
void downloads_destroy(struct downloads *downloads);

/* The rest take NULL for `downloads`. */

/* An open file, or -1. `name` is what messages call the object. */
int downloads_fetch(struct downloads *downloads, const struct build_id *id, enum download_kind kind,
                    const char *name);
/* From now on only the cache is used. Safe in a signal handler. */
void downloads_skip(struct downloads *downloads);
/* Whether a fetch is under way. Safe in a signal handler. */
bool downloads_are_busy(const struct downloads *downloads);
/* Whether some file was not asked of every server, because they were skipped or given up. */
bool downloads_were_cut_short(const struct downloads *downloads);
