/* Samples, their call paths, and the calls that their entries and exits pair into, as rows. */
#pragma once

#include "export/database.h"
#include "samples/comments.h"

/* Both must outlive the export. */
struct sqlite_export *sqlite_export_create(struct database *database,
                                           const struct stream_info *info);
void sqlite_export_destroy(struct sqlite_export *exporter);

struct sample_sink *sqlite_export_sink(struct sqlite_export *exporter);
/* Writes the calls that never ended, and says how many there were. */
void sqlite_export_finish(struct sqlite_export *exporter, const struct notices *notices);
