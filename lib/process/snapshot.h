/* What /proc shows of one process at one moment, in the terms of the kernel's records. */
#pragma once

#include "process/moved_text.h"

struct snapshot_thread {
    int32_t tid;
    char *comm;
};

struct snapshot {
    int32_t pid;
    uint64_t time_ns; /* by the kernel's clock, from just before the reading */
    bool is_gone;
    struct buffer maps; /* empty if it has none, or they may not be read */
    record_maps code;   /* where text was moved, it is given as its file's */
    record_maps moved;  /* those once more */
    ARRAY(struct snapshot_thread) threads;
};

/* Without `with_threads`, the list of threads stays empty. */
void snapshot_init(struct snapshot *snapshot, int32_t pid, bool with_threads);
void snapshot_deinit(struct snapshot *snapshot);
