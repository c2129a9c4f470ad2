/* Tracepoint formats, and a tracepoint's raw data as text. For one thread at a time. */
#pragma once

#include "base/buffer.h"

/* Gives the kernel function that holds `*address`, and moves that to its start. Or NULL. */
typedef const char *tracepoint_symbol_fn(void *context, uint64_t *address);

struct tracepoints *tracepoints_create(void);
void tracepoints_destroy(struct tracepoints *tracepoints);

/* Takes perf's tracing data. False if it is damaged; what came before the damage is kept. */
MUST_CHECK bool tracepoints_add_data(struct tracepoints *tracepoints, struct str data);
void tracepoints_set_symbols(struct tracepoints *tracepoints, tracepoint_symbol_fn *find,
                             void *context);

/* Appends "system:name". False if the id has no format. */
bool tracepoints_add_name(struct tracepoints *tracepoints, uint64_t id, struct buffer *out);
/* NULL if the id has no format, or that has no such field. */
const struct trace_field *tracepoints_find_field(const struct tracepoints *tracepoints, uint64_t id,
                                                 struct str name);
/* The fields as the kernel's print format renders them, valid until the next call. */
struct str tracepoints_render(struct tracepoints *tracepoints, uint64_t id, struct str raw);
