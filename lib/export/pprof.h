/* A gzipped profile.proto, as pprof, Pyroscope and Parca read it. */
#pragma once

#include "base/writer.h"
#include "folded/reader.h"
#include "samples/comments.h"

struct pprof *pprof_create(void);
void pprof_destroy(struct pprof *pprof);

struct sample_sink *pprof_sink(struct pprof *pprof);
/* Sets the members of `options` that send its lines here. */
void pprof_reading(struct pprof *pprof, struct folded_options *options);

/* `summary` is that of folded input, or NULL. */
MUST_CHECK bool pprof_write(struct pprof *pprof, const struct stream_info *info,
                            const struct folded_summary *summary, struct writer *out,
                            struct error *error);
