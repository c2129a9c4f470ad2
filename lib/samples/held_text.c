#include "samples/held_text.h"

#include "base/cursor.h"

#define BATCH_SIZE (256 * KIB)
#define HELD_IN_MEMORY (32 * MIB)

struct merge {
    ARRAY(struct held_piece) late;
    size_t late_written;
    held_write_fn *write;
    void *context;
};

static void encode(struct buffer *out, struct held_piece piece)
{
    buffer_add_u64(out, piece.time_ns);
    buffer_add_u32(out, piece.target);
    buffer_add_varint(out, piece.text.len);
    buffer_add_str(out, piece.text);
}

static struct held_piece decode(struct cursor *cursor)
{
    struct held_piece piece = {.time_ns = cursor_u64(cursor)};
    piece.target = cursor_u32(cursor);
    piece.text = cursor_bytes(cursor, cursor_varint(cursor));
    return piece;
}

void held_text_add(struct held_text *held, struct held_piece piece)
{
    encode(&held->batch, piece);
}

void held_text_add_late(struct held_text *held, struct held_piece piece)
{
    encode(&held->late, piece);
}

bool held_text_drain(struct held_text *held, struct error *error)
{
    if (held->batch.len < BATCH_SIZE)
        return true;
    if (!held->spool)
        held->spool = spool_create(HELD_IN_MEMORY, SPOOL_SPILL);
    return spool_put(held->spool, &held->batch, error);
}

/* The texts are in one buffer, in the order that they came in. */
static int earliest_first(const void *left, const void *right)
{
    const struct held_piece *a = left;
    const struct held_piece *b = right;
    int order = THREE_WAY(a->time_ns, b->time_ns);
    return order ? order : THREE_WAY(a->text.ptr, b->text.ptr);
}

static void write_late_before(struct merge *merge, uint64_t time_ns)
{
    while (merge->late_written < merge->late.count &&
           merge->late.items[merge->late_written].time_ns < time_ns)
        merge->write(merge->context, merge->late.items[merge->late_written++]);
}

static void write_batch(struct merge *merge, const struct buffer *batch)
{
    for (struct cursor cursor = cursor_over(buffer_str(batch)); cursor.rest.len;) {
        struct held_piece piece = decode(&cursor);
        write_late_before(merge, piece.time_ns);
        merge->write(merge->context, piece);
    }
}

bool held_text_release(struct held_text *held, held_write_fn *write, void *context,
                       struct error *error)
{
    struct merge merge = {.write = write, .context = context};
    for (struct cursor cursor = cursor_over(buffer_str(&held->late)); cursor.rest.len;)
        array_push(&merge.late, decode(&cursor));
    array_sort(&merge.late, earliest_first);

    bool ok = true;
    if (held->spool) {
        SCOPED_BUFFER(batch);
        spool_close(held->spool);
        while ((ok = spool_take(held->spool, &batch, error)) && batch.len)
            write_batch(&merge, &batch);
    }
    if (ok) {
        write_batch(&merge, &held->batch);
        write_late_before(&merge, UINT64_MAX);
    }
    array_deinit(&merge.late);
    held_text_deinit(held);
    return ok;
}

void held_text_deinit(struct held_text *held)
{
    spool_destroy(held->spool);
    buffer_deinit(&held->batch);
    buffer_deinit(&held->late);
    *held = (struct held_text){0};
}
