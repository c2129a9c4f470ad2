#include "import/gunzip.h"

#define ZLIB_CONST
#include <zlib.h>

#define GZIP_WINDOW (MAX_WBITS + 16)
#define PIECE_SIZE (64 * KIB)

struct inflation {
    z_stream stream;
    bool is_in_member;
    gunzip_take_fn *take;
    void *context;
    const char *input_name;
};

static void begin_inflating(z_stream *stream)
{
    if (inflateInit2(stream, GZIP_WINDOW) != Z_OK)
        out_of_memory();
}

/* Appends up to `size` bytes, and takes what they were made from. Returns zlib's status. */
static int inflate_some(z_stream *stream, struct str *compressed, struct buffer *out, size_t size)
{
    stream->next_in = (const Bytef *)compressed->ptr;
    stream->avail_in = (uInt)compressed->len;
    stream->next_out = (Bytef *)buffer_reserve(out, size);
    stream->avail_out = (uInt)size;
    int status = inflate(stream, Z_NO_FLUSH);
    *compressed = str_skip(*compressed, compressed->len - stream->avail_in);
    out->len += size - stream->avail_out;
    return status;
}

/* A member ends with its checksum, so no output is still held back when its input runs out. */
static bool inflate_all(struct inflation *inflation, struct str compressed, struct error *error)
{
    z_stream *stream = &inflation->stream;
    SCOPED_BUFFER(piece);
    while (compressed.len) {
        piece.len = 0;
        int status = inflate_some(stream, &compressed, &piece, PIECE_SIZE);
        if (status != Z_OK && status != Z_STREAM_END)
            return fail(error, "%s: the gzip data is damaged: %s", inflation->input_name,
                        stream->msg ? stream->msg : zError(status));
        inflation->is_in_member = status == Z_OK;
        if (piece.len && !inflation->take(inflation->context, buffer_str(&piece)))
            return false;
        if (status == Z_STREAM_END) {
            inflateReset(stream);
            if (!inflation->take(inflation->context, STR("")))
                return false;
        }
    }
    return true;
}

bool gunzip_read(struct input *input, gunzip_take_fn *take, void *context, struct error *error)
{
    struct inflation inflation = {.take = take, .context = context, .input_name = input->name};
    begin_inflating(&inflation.stream);
    bool ok = input_peek(input, strlen(GZIP_MAGIC), error);
    bool is_compressed = str_starts(buffer_str(&input->pending), STR(GZIP_MAGIC));
    while (ok && input->pending.len) {
        struct str bytes = buffer_str(&input->pending);
        ok = is_compressed ? inflate_all(&inflation, bytes, error) : take(context, bytes);
        input_skip(input, bytes.len);
        ok = ok && input_peek(input, 1, error);
    }
    inflateEnd(&inflation.stream);
    if (ok && inflation.is_in_member)
        return fail(error, "%s: the gzip data is cut short", input->name);
    return ok;
}

void gunzip_add_start(struct buffer *out, struct str compressed, size_t size)
{
    z_stream stream = {0};
    begin_inflating(&stream);
    inflate_some(&stream, &compressed, out, size);
    inflateEnd(&stream);
}
