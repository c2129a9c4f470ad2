/*
 * The packets of one stream, through libipt. Only a window of the stream is in memory. It starts at
 * the first PSB, and after a break at the next one. Padding is left out.
 */
#pragma once

#include "perfdata/auxtrace.h"
#include "samples/branch.h"

#include <intel-pt.h>

enum {
    PACKETS_AHEAD = 1024 /* how far one can peek */
};

struct packet {
    struct pt_packet pt; /* ppt_invalid for a break in the stream */
    enum gap_cause gap;  /* of a break */
    uint64_t lost_at_ns; /* of one that the kernel reported */
};

/* `fd` is the recording. It and `stream` must outlive the packets. */
struct packets *packets_create(int fd, const struct aux_stream *stream);
void packets_destroy(struct packets *packets);

/* The packet that is `skipped` after the next; NULL past the end. Valid until it is dropped. */
const struct packet *packets_peek(struct packets *packets, size_t skipped);
/* Passes the next, which has been peeked at. */
void packets_drop(struct packets *packets);
