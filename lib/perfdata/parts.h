/* Finds the metadata and records in the three forms of a recording: file, pipe and directory. */
#pragma once

#include "base/file.h"
#include "perfdata/metadata.h"
#include "perfdata/paging.h"
#include "perfdata/source.h"
#include "symbol/stored_names.h"

/* Zeroed is empty. */
struct recording_parts {
    ARRAY(struct source) sources; /* several for a directory, to be merged by time */
    ARRAY(struct str) mappings;
    struct source of_prec; /* at the first record, if prec may have written the file */
    struct paging paging;
    bool is_pipe_form;  /* the pipe form, though it may have been saved to a file */
    bool is_unfinished; /* its writer was killed */
    /* Damage that was found on opening. It is reported last, after the samples that can be read. */
    bool has_damage;
    struct error damage;
    file_names paths; /* of a directory's files, for the sources' messages */
};

/* `folder` is that of the directory form, whose file `data` is the input; or NULL. */
MUST_CHECK bool recording_parts_open(struct recording_parts *parts, struct input *input,
                                     const char *folder, struct metadata *metadata,
                                     struct error *error);
/* The caller destroys the result. */
struct stored_names *recording_parts_load_names(struct recording_parts *parts);
/* Unmaps the start of the first file, up to about `in_use`, to keep memory use flat. */
void recording_parts_release_below(struct recording_parts *parts, const char *in_use);
void recording_parts_deinit(struct recording_parts *parts);
