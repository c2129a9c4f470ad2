/* A gzipped profile.proto, as pprof, Pyroscope and Parca read it. */
#pragma once

#include "base/writer.h"
#include "profile/stack_sink.h"
#include "profile/summary.h"
#include "samples/comments.h"

struct pprof *pprof_create(void);
void pprof_destroy(struct pprof *pprof);

struct sample_sink *pprof_sink(struct pprof *pprof);
struct stack_sink pprof_stack_sink(struct pprof *pprof);

/* `summary` is that of folded input, or NULL. */
MUST_CHECK bool pprof_write(struct pprof *pprof, const struct stream_info *info,
                            const struct profile_summary *summary, struct writer *out,
                            struct error *error);
