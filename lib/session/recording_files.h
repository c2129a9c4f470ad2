/*
 * Several files as one recording: which of them can be read, in what order, and on what clock.
 *
 * Within one boot the samples' own clock orders them, so setting the time of day changes nothing.
 * Boots and hosts are lined up by time of day.
 */
#pragma once

#include "base/file.h"
#include "base/input.h"
#include "base/intern.h"
#include "perfdata/summary.h"
#include "samples/comments.h"
#include "samples/time_windows.h"

struct recording_file {
    const char *path;   /* of the file, or of the file `data` in `folder` */
    const char *folder; /* of the directory form, or NULL */
    struct input input; /* kept open if possible, as a recorder may rename or delete the file */
    struct file_stamp stamp;

    struct stream_info info;
    size_t event_width;
    const char *boot_id; /* or NULL */
    struct recording_summary summary;
    size_t boot; /* the same for the files of one boot of one host */
    struct time_base base;
    bool is_chosen;
};

/* Set `notices` and zero the rest. */
struct recording_files {
    const struct notices *notices;
    ARRAY(struct recording_file) list; /* in time order, each once */
    struct extent extent, chosen;      /* of all the files, and of the chosen ones */
    uint64_t bytes_chosen;
    _Atomic uint64_t bytes_read; /* any thread may look */
    bool has_common_clock;       /* not if they are of several boots, and one has no time of day */
    struct interner strings;

    size_t damaged_count;
    struct error damage; /* the first; the others were notices */
};

/* The path of a rotated file without its timestamp; empty for any other file. */
struct str recording_series_of(const char *path);

/* Fails if none can be read. */
MUST_CHECK bool recording_files_open(struct recording_files *files, char *const *paths,
                                     size_t count, struct error *error);
/* Readies a file's input to be read from its start. If it cannot, it has said why. */
bool recording_files_reopen(struct recording_files *files, struct recording_file *file);
/* Counts a file that cannot be read to its end. */
void recording_files_note_damage(struct recording_files *files, const struct error *damage);
/* Fails if there was one. */
MUST_CHECK bool recording_files_check(const struct recording_files *files, struct error *error);
void recording_files_deinit(struct recording_files *files);

void extent_add_summary(struct extent *extent, const struct time_base *base,
                        const struct recording_summary *summary);
