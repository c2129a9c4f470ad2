/* The second half of resolving: queued places become named samples, and go to the sink. */
#pragma once

#include "resolve/options.h"
#include "samples/comments.h"

struct namer *namer_create(const struct resolver_options *options);
void namer_destroy(struct namer *namer);

/* `batch` is a run of struct queued. */
MUST_CHECK bool namer_take_batch(struct namer *namer, struct str batch, struct error *error);
/* Lets go of the samples that were held for a JIT's map, and reports on quality. */
MUST_CHECK bool namer_finish(struct namer *namer, struct stream_totals *totals,
                             struct error *error);
