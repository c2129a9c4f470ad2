#include "built_in.h"
#if HAS_INTEL_PT

#include "itrace/packets.h"

#include <sys/param.h>
#include <unistd.h>

#define WINDOW_SIZE (32 * KIB)
#define PSB_BYTES STR("\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82")

struct packets {
    int fd;
    const struct aux_stream *stream;
    size_t piece, loss; /* the first that have not been passed */
    uint64_t piece_read;

    uint8_t window[WINDOW_SIZE];
    size_t used, filled;
    bool is_synchronized;
    struct pt_packet_decoder *decoder; /* over the window from `used`; NULL until it is needed */

    struct packet ahead[PACKETS_AHEAD]; /* a ring */
    size_t dropped, decoded;
};

struct packets *packets_create(int fd, const struct aux_stream *stream)
{
    struct packets *packets = memory_new(struct packets);
    packets->fd = fd;
    packets->stream = stream;
    return packets;
}

static void drop_decoder(struct packets *packets)
{
    pt_pkt_free_decoder(packets->decoder);
    packets->decoder = NULL;
}

void packets_destroy(struct packets *packets)
{
    if (packets)
        drop_decoder(packets);
    free(packets);
}

static void lose(struct packets *packets, struct packet *packet, uint64_t time_ns)
{
    *packet = (struct packet){.gap = GAP_LOST, .lost_at_ns = time_ns};
    packets->used = packets->filled;
    packets->is_synchronized = false;
}

/* Adds bytes to the window, or else makes `packet` a break. False at the end of the stream. */
static bool refill(struct packets *packets, struct packet *packet)
{
    const struct aux_stream *stream = packets->stream;
    drop_decoder(packets);
    packets->filled -= packets->used;
    memmove(packets->window, packets->window + packets->used, packets->filled);
    packets->used = 0;
    if (packets->piece == stream->pieces.count)
        return false;

    const struct aux_piece *piece = &stream->pieces.items[packets->piece];
    uint64_t position = piece->position + packets->piece_read;
    uint64_t size = MIN(piece->size - packets->piece_read, WINDOW_SIZE - packets->filled);
    if (packets->loss < stream->losses.count) {
        const struct aux_loss *loss = &stream->losses.items[packets->loss];
        if (loss->position <= position) {
            packets->loss++;
            lose(packets, packet, loss->time_ns);
            return true;
        }
        size = MIN(size, loss->position - position);
    }
    ssize_t got = pread(packets->fd, packets->window + packets->filled, size,
                        (off_t)(piece->file_offset + packets->piece_read));
    if (got > 0) {
        packets->filled += (size_t)got;
        packets->piece_read += (size_t)got;
        return true;
    }
    packets->piece++;
    packets->piece_read = 0;
    bool is_last = packets->piece == stream->pieces.count;
    if (size || (!is_last && piece[1].position > position && packets->is_synchronized))
        lose(packets, packet, 0);
    return true;
}

static bool find_psb(struct packets *packets)
{
    struct str rest = {(const char *)packets->window + packets->used,
                       packets->filled - packets->used};
    const char *psb = str_find(rest, PSB_BYTES);
    packets->is_synchronized = psb;
    packets->used += psb ? (size_t)(psb - rest.ptr) : rest.len - MIN(rest.len, PSB_BYTES.len - 1);
    return psb;
}

/* Returns the packet's size, or libipt's error. */
static int decode_in_window(struct packets *packets, struct pt_packet *packet)
{
    if (packets->used == packets->filled || (!packets->is_synchronized && !find_psb(packets)))
        return -pte_eos;
    if (!packets->decoder) {
        struct pt_config config = {.size = sizeof config,
                                   .begin = packets->window + packets->used,
                                   .end = packets->window + packets->filled};
        packets->decoder = pt_pkt_alloc_decoder(&config);
        if (!packets->decoder)
            out_of_memory();
        pt_pkt_sync_set(packets->decoder, 0);
    }
    return pt_pkt_next(packets->decoder, packet, sizeof *packet);
}

static bool decode(struct packets *packets, struct packet *packet)
{
    *packet = (struct packet){0};
    while (!packet->gap) {
        int size = decode_in_window(packets, &packet->pt);
        if (size > 0) {
            packets->used += (size_t)size;
            if (packet->pt.type != ppt_pad)
                return true;
        } else if (size != -pte_eos) {
            drop_decoder(packets);
            packets->used++;
            packets->is_synchronized = false;
            *packet = (struct packet){.gap = GAP_BAD_PACKET};
        } else if (!refill(packets, packet)) {
            return false;
        }
    }
    return true;
}

const struct packet *packets_peek(struct packets *packets, size_t skipped)
{
    if (skipped >= PACKETS_AHEAD)
        return NULL;
    for (; packets->decoded <= packets->dropped + skipped; packets->decoded++)
        if (!decode(packets, &packets->ahead[packets->decoded % PACKETS_AHEAD]))
            return NULL;
    return &packets->ahead[(packets->dropped + skipped) % PACKETS_AHEAD];
}

void packets_drop(struct packets *packets)
{
    packets->dropped++;
}

#endif
