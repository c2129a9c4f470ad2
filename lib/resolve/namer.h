/* The second half of resolving: queued locations become named samples, and go to the sink. */
#pragma once

#include "resolve/options.h"
#include "resolve/queue.h"
#include "samples/comments.h"

struct namer *namer_create(const struct resolver_options *options, struct queue *queue);
void namer_destroy(struct namer *namer);

/* Names all that comes through the queue until it is closed, and then reports on quality. */
MUST_CHECK bool namer_run(struct namer *namer, struct stream_totals *totals, struct error *error);
