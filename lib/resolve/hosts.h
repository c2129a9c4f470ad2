/* Finds where among a sample's native frames each run of its interpreted ones stands. */
#pragma once

#include "resolve/native_frames.h"

struct host_search {
    struct walker *walker;
    native_frames *natives;            /* any whose place cannot be told are taken out */
    struct interpreted_frames *frames; /* a run that has yet to start is taken out of them */
    run_hosts *hosts;                  /* are replaced */
};

/* False if the runs cannot be those of this native stack. Beyond its end they need no host. */
bool hosts_find(const struct host_search *search, bool is_whole);
