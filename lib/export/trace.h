/* Calls and samples as Trace Event JSON, which is written as they come. */
#pragma once

#include "base/writer.h"
#include "samples/comments.h"

/* Both must outlive it. */
struct trace_export *trace_export_create(struct writer *out, const struct stream_info *info);
void trace_export_destroy(struct trace_export *exporter);

struct sample_sink *trace_export_sink(struct trace_export *exporter);
void trace_export_finish(struct trace_export *exporter, const struct notices *notices);
