#include "perfdata/writer.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/version.h"
#include "base/write_behind.h"
#include "perfdata/annex.h"
#include "perfdata/encode.h"
#include "perfdata/format.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/utsname.h>
#include <unistd.h>
#include <zstd.h>

#define FLUSH_SIZE MIB
#define FLUSH_INTERVAL_NS (250 * NS_PER_MS)
/* Even if it does not shrink at all, this much fits the 16-bit size of a record. */
#define COMPRESSED_PIECE ((size_t)60000)
enum {
    COMPRESSION_ZSTD = 1,
    COMPRESSION_LEVEL = 3,
    PERF_DECOMPRESSION_BUFFER = 528384,
    STRING_ALIGNMENT = 8
};

/*
 * perf.data has a table of feature sections right after its records. The sections themselves are
 * written once, before the records, so that each flush has only that small table to rewrite.
 */
struct perfdata_writer {
    struct record_sink sink;
    const char *path;
    int fd;
    ARRAY(struct perf_event_attr) attrs; /* by event index; the auxiliary ones are left out */
    uint64_t sample_times[2];
    struct buffer records;
    uint64_t flushed_at_ns;
    _Atomic uint64_t data_size; /* with that of `passed`, as soon as it is known */

    struct write_behind *behind; /* may be NULL; while it writes, it owns this group */
    struct buffer passed, compressed;
    ZSTD_CCtx *zstd;
    bool has_failed;
    struct error failure;

    struct annex_encoder annex;

    pthread_mutex_t lock; /* over the file and its header */
    struct file_header header;
    struct file_section features[FEATURE_CLOCK_DATA + 1];
};

static void add_string(struct buffer *out, const char *text)
{
    size_t len = strlen(text);
    size_t padding = STRING_ALIGNMENT - len % STRING_ALIGNMENT;
    buffer_add_u32(out, (uint32_t)(len + padding));
    buffer_add(out, text, len);
    buffer_fill(out, 0, padding);
}

/* The feature is what was appended since the last one ended. */
static void end_feature(struct perfdata_writer *writer, enum feature feature,
                        const struct buffer *out)
{
    writer->features[feature] =
        (struct file_section){writer->header.data.offset, out->len - writer->header.data.offset};
    writer->header.data.offset = out->len;
    if (feature != FEATURE_SAMPLE_TIME)
        writer->header.features[0] |= UINT64_C(1) << feature;
}

static void add_string_feature(struct perfdata_writer *writer, enum feature feature,
                               const char *text, struct buffer *out)
{
    add_string(out, text);
    end_feature(writer, feature, out);
}

static void add_event_names(struct perfdata_writer *writer, const struct event_list *events,
                            struct buffer *out)
{
    buffer_add_u32(out, (uint32_t)writer->attrs.count);
    buffer_add_u32(out, PERF_ATTR_SIZE_VER5);
    for (size_t i = 0; i < writer->attrs.count; i++) {
        buffer_add(out, &writer->attrs.items[i], PERF_ATTR_SIZE_VER5);
        buffer_add_u32(out, 1);
        add_string(out, events->events.items[i]->name);
        buffer_add_u64(out, i + 1);
    }
    end_feature(writer, FEATURE_EVENT_NAMES, out);
}

static void add_clock(struct perfdata_writer *writer, struct clock_reference now,
                      struct buffer *out)
{
    clockid_t clock_id = writer->attrs.items[0].clockid;
    struct timespec resolution = {0};
    clock_getres(clock_id, &resolution);
    buffer_add_u64(out, clock_ns_of(resolution));
    end_feature(writer, FEATURE_CLOCK_RESOLUTION, out);

    struct clock_data data = {CLOCK_DATA_VERSION, (uint32_t)clock_id, now.wall_ns, now.time_ns};
    SCOPED_BUFFER(boot_id);
    buffer_add(out, &data, sizeof data);
    if (file_read(AT_FDCWD, &boot_id, "/proc/sys/kernel/random/boot_id") && boot_id.len) {
        boot_id.len--; /* its newline */
        add_string(out, buffer_cstr(&boot_id));
    }
    end_feature(writer, FEATURE_CLOCK_DATA, out);
}

static void add_features(struct perfdata_writer *writer,
                         const struct perfdata_writer_options *options, struct buffer *out)
{
    struct utsname host;
    uname(&host);
    writer->header.data.offset = out->len;
    buffer_add_str(out, options->tracing_data);
    if (options->tracing_data.len)
        end_feature(writer, FEATURE_TRACING_DATA, out);
    add_string_feature(writer, FEATURE_HOSTNAME, host.nodename, out);
    add_string_feature(writer, FEATURE_OS_RELEASE, host.release, out);
    add_string_feature(writer, FEATURE_VERSION, PREC_VERSION_PREFIX PFLAME_VERSION, out);
    add_string_feature(writer, FEATURE_ARCH, host.machine, out);
    buffer_add_u32(out, (uint32_t)sysconf(_SC_NPROCESSORS_CONF));
    buffer_add_u32(out, (uint32_t)sysconf(_SC_NPROCESSORS_ONLN));
    end_feature(writer, FEATURE_CPU_COUNT, out);

    const char *words[] = {"prec", options->argv ? PREC_ARGV_OPTION : NULL, "--", options->command};
    buffer_add_u32(out, (uint32_t)COUNT_OF(words) - !options->argv);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (words[i])
            add_string(out, words[i]);
    end_feature(writer, FEATURE_COMMAND_LINE, out);
    add_event_names(writer, options->events, out);
    if (options->read_clock)
        add_clock(writer, options->read_clock(), out);

    if (options->compress) {
        const uint32_t compression[] = {0, COMPRESSION_ZSTD, COMPRESSION_LEVEL, 1,
                                        PERF_DECOMPRESSION_BUFFER};
        buffer_add(out, compression, sizeof compression);
        end_feature(writer, FEATURE_COMPRESSED, out);
    }
    buffer_add(out, writer->sample_times, sizeof writer->sample_times);
    end_feature(writer, FEATURE_SAMPLE_TIME, out);
    buffer_fill(out, 0, -out->len % sizeof(uint64_t));
    writer->header.data.offset = out->len;
}

static void add_attrs(struct perfdata_writer *writer, const struct event_list *events,
                      struct buffer *out)
{
    size_t count = 0;
    array_each (event, &events->events)
        count += !(*event)->is_auxiliary && !event_is_dummy(*event);
    size_t ids = out->len;
    for (size_t i = 0; i < count; i++) {
        array_push(&writer->attrs, encoded_attr(events->events.items[i], count > 1));
        buffer_add_u64(out, i + 1);
    }
    writer->header.attr_entry_size = PERF_ATTR_SIZE_VER5 + sizeof(struct file_section);
    writer->header.attrs = (struct file_section){out->len, count * writer->header.attr_entry_size};
    for (size_t i = 0; i < count; i++) {
        buffer_add(out, &writer->attrs.items[i], PERF_ATTR_SIZE_VER5);
        buffer_add_u64(out, ids + i * sizeof(uint64_t));
        buffer_add_u64(out, sizeof(uint64_t));
    }
}

static bool write_at(struct perfdata_writer *writer, const void *bytes, size_t size,
                     uint64_t offset, struct error *error)
{
    return file_write_at(writer->fd, (struct str){bytes, size}, offset) ||
           fail_errno(error, errno, "%s: cannot write", writer->path);
}

static void compress_records(struct perfdata_writer *writer, struct buffer *out)
{
    for (struct str rest = buffer_str(&writer->passed); rest.len;
         rest = str_skip(rest, COMPRESSED_PIECE)) {
        struct perf_event_header header = {RECORD_COMPRESSED};
        char *record = buffer_reserve(out, UINT16_MAX);
        ZSTD_inBuffer from = {rest.ptr, str_head(rest, COMPRESSED_PIECE).len, 0};
        ZSTD_outBuffer to = {record, UINT16_MAX, sizeof header};
        if (ZSTD_compressStream2(writer->zstd, &to, &from, ZSTD_e_flush) != 0)
            out_of_memory();
        header.size = (uint16_t)to.pos;
        memcpy(record, &header, sizeof header);
        out->len += to.pos;
    }
}

/* `out` has whole records, and is changed. */
static bool append(struct perfdata_writer *writer, struct buffer *out, struct error *error)
{
    pthread_mutex_lock(&writer->lock);
    size_t data_size = out->len;
    for (size_t feature = 0; feature < COUNT_OF(writer->features); feature++)
        if (writer->header.features[0] >> feature & 1)
            buffer_add(out, &writer->features[feature], sizeof(struct file_section));

    /* While the old table is overwritten, size 0 tells readers to take what records they find. */
    struct file_header in_progress = writer->header;
    in_progress.data.size = 0;
    uint64_t end = writer->header.data.offset + writer->header.data.size;
    writer->header.data.size += data_size;
    bool ok = write_at(writer, &in_progress, sizeof in_progress, 0, error) &&
              write_at(writer, out->bytes, out->len, end, error) &&
              write_at(writer, &writer->header, sizeof writer->header, 0, error);
    /* Whoever shares the descriptor and writes after us must not overwrite the recording. */
    lseek(writer->fd, 0, SEEK_END);
    pthread_mutex_unlock(&writer->lock);
    return ok;
}

static void write_passed(void *context)
{
    struct perfdata_writer *writer = context;
    struct buffer *out = writer->zstd ? &writer->compressed : &writer->passed;
    if (writer->zstd)
        compress_records(writer, out);
    struct perf_event_header round = {RECORD_FINISHED_ROUND, 0, sizeof round};
    buffer_add(out, &round, sizeof round);
    writer->data_size += writer->zstd ? out->len : sizeof round;
    writer->has_failed = !append(writer, out, &writer->failure);
    writer->passed.len = writer->compressed.len = 0;
}

/* Waits for the records that were last passed on. */
static bool were_written(struct perfdata_writer *writer, struct error *error)
{
    write_behind_wait(writer->behind);
    if (writer->has_failed)
        *error = writer->failure;
    return !writer->has_failed;
}

/* Without `behind`, they are written here and now. */
static bool pass_on(struct perfdata_writer *writer, struct write_behind *behind,
                    struct error *error)
{
    if (!were_written(writer, error))
        return false;
    writer->data_size += writer->zstd ? 0 : writer->records.len;
    buffer_swap(&writer->records, &writer->passed);
    writer->flushed_at_ns = clock_now_ns();
    if (behind)
        write_behind_start(behind);
    else
        write_passed(writer);
    return behind || were_written(writer, error);
}

static bool flush(struct perfdata_writer *writer, struct error *error)
{
    return pass_on(writer, NULL, error);
}

static bool take_record(struct record_sink *sink, const struct record *record, struct error *error)
{
    struct perfdata_writer *writer = (struct perfdata_writer *)sink;
    size_t index = record->type == PERF_RECORD_SAMPLE ? record->event->index : 0;
    if (record->type == PERF_RECORD_SAMPLE) {
        writer->sample_times[0] =
            writer->sample_times[0] ? writer->sample_times[0] : record->time_ns;
        writer->sample_times[1] = record->time_ns;
    }
    record_encode(&writer->records, record, &writer->attrs.items[index], index + 1);
    return writer->records.len < FLUSH_SIZE || pass_on(writer, writer->behind, error);
}

static bool flush_if_due(struct record_sink *sink, struct error *error)
{
    struct perfdata_writer *writer = (struct perfdata_writer *)sink;
    if (clock_now_ns() < writer->flushed_at_ns + FLUSH_INTERVAL_NS)
        return true;
    return writer->records.len ? flush(writer, error) : were_written(writer, error);
}

struct perfdata_writer *perfdata_writer_create(const struct perfdata_writer_options *options,
                                               int fd, struct error *error)
{
    struct perfdata_writer *writer = memory_new(struct perfdata_writer);
    *writer = (struct perfdata_writer){
        .sink = {take_record, flush_if_due}, .path = options->path, .fd = fd};
    pthread_mutex_init(&writer->lock, NULL);
    memcpy(writer->header.magic, PERFDATA_MAGIC, sizeof writer->header.magic);
    writer->header.size = sizeof writer->header;
    if (options->compress && !(writer->zstd = ZSTD_createCCtx()))
        out_of_memory();
    if (options->writes_behind)
        writer->behind = write_behind_create(write_passed, writer);

    SCOPED_BUFFER(start);
    buffer_fill(&start, 0, sizeof writer->header);
    add_attrs(writer, options->events, &start);
    add_features(writer, options, &start);
    if (write_at(writer, start.bytes, start.len, 0, error) && flush(writer, error))
        return writer;
    perfdata_writer_destroy(writer);
    return NULL;
}

void perfdata_writer_destroy(struct perfdata_writer *writer)
{
    if (!writer)
        return;
    write_behind_destroy(writer->behind);
    file_close(&writer->fd);
    array_deinit(&writer->attrs);
    ZSTD_freeCCtx(writer->zstd);
    annex_encoder_deinit(&writer->annex);
    pthread_mutex_destroy(&writer->lock);
    buffer_deinit(&writer->records);
    buffer_deinit(&writer->passed);
    buffer_deinit(&writer->compressed);
    free(writer);
}

struct record_sink *perfdata_writer_sink(struct perfdata_writer *writer)
{
    return &writer->sink;
}

bool perfdata_writer_add_names(struct perfdata_writer *writer, struct str entries,
                               struct error *error)
{
    SCOPED_BUFFER(records);
    annex_encode(&writer->annex, &records, entries);
    writer->data_size += records.len;
    return append(writer, &records, error);
}

uint64_t perfdata_writer_size(struct perfdata_writer *writer)
{
    return writer->header.data.offset + writer->data_size +
           (writer->zstd ? 0 : writer->records.len);
}

bool perfdata_writer_flush(struct perfdata_writer *writer, struct error *error)
{
    return flush(writer, error);
}

bool perfdata_writer_finish(struct perfdata_writer *writer, struct error *error)
{
    write_behind_wait(writer->behind);
    writer->header.features[0] |= UINT64_C(1) << FEATURE_SAMPLE_TIME;
    if (!write_at(writer, writer->sample_times, sizeof writer->sample_times,
                  writer->features[FEATURE_SAMPLE_TIME].offset, error) ||
        !flush(writer, error))
        return false;
    int result = close(writer->fd);
    writer->fd = -1;
    return result == 0 || fail_errno(error, errno, "%s: cannot write", writer->path);
}
