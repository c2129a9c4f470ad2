/* Finds the metadata and records in the three forms of a recording: file, pipe and directory. */
#pragma once

#include "base/file.h"
#include "perfdata/metadata.h"
#include "perfdata/source.h"

/* Zeroed is empty. */
struct container {
    ARRAY(struct source) sources; /* several for a directory, to be merged by time */
    ARRAY(struct str) mappings;
    bool is_stream;     /* the pipe form, though it may have been saved to a file */
    bool is_unfinished; /* its writer was killed */
    /* Found ahead of time, but to be reported after the samples that come before it. */
    bool has_damage;
    struct error damage;
    file_names names;
};

/* `folder` is that of the directory form, whose file `data` is the input; or NULL. */
MUST_CHECK bool container_open(struct container *container, struct input *input, const char *folder,
                               struct metadata *metadata, struct error *error);
/* Lets the pages of the first file go that lie below `in_use`. */
void container_release_below(struct container *container, const char *in_use);
void container_deinit(struct container *container);
