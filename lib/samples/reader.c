#include "samples/reader.h"

#include "samples/parser.h"

#include <inttypes.h>
#include <pthread.h>

/* How much is searched for a header with a time, before settling for a weaker anchor. */
#define PROBE_SIZE (256 * KIB)

struct block_cuts {
    uint64_t block; /* its index, to sort by */
    struct stream_cuts cuts;
};

struct reading {
    struct input *input;
    enum anchor anchor;
    pthread_mutex_t read_lock;
    size_t blocks_read;

    pthread_mutex_t result_lock;
    ARRAY(uint64_t) lines_in_block;
    ARRAY(struct block_cuts) cuts; /* of the few blocks that open or close a stream */
    uint64_t samples, lost, junk_count;
    struct junk first_junk; /* numbered from the start of `first_junk_block` */
    size_t first_junk_block;
    bool failed;
    size_t failed_block;
    uint64_t too_deep_at; /* numbered from the start of that block */
    struct error error;
};

struct worker {
    struct reading *reading;
    struct sample_sink *sink;
    struct sample_parser *parser;
    struct block block;
    pthread_t thread;
};

static bool find_anchor(struct input *input, enum anchor *anchor, struct error *error)
{
    /* A live stream's first header settles it, so do not wait for more than has arrived. */
    for (size_t size = 128;; size += size / 4) {
        if (!input_peek(input, size, error))
            return false;
        struct str start = str_head(buffer_str(&input->pending), size);
        bool is_all = input->ended && start.len == input->pending.len;
        if (!is_all)
            start.len = input_split_at_line(start, NULL);
        *anchor = header_line_find_anchor(start);
        if (*anchor == ANCHOR_TIME || is_all || size >= PROBE_SIZE)
            return true;
    }
}

static void record_block(struct reading *reading, size_t index, const struct block_counts *counts)
{
    array_extend_zeroed(&reading->lines_in_block, index + 1);
    reading->lines_in_block.items[index] = counts->lines;
    reading->samples += counts->samples;
    reading->lost += counts->lost;
    if (counts->cuts.first_role != COMMENT_OTHER)
        array_push(&reading->cuts, (struct block_cuts){index, counts->cuts});
    if (counts->junk.count && (!reading->junk_count || index < reading->first_junk_block)) {
        reading->first_junk = counts->junk;
        reading->first_junk_block = index;
    }
    reading->junk_count += counts->junk.count;
}

/* Reads and parses one block. False when there is no more to do. */
static bool parse_next_block(struct worker *worker)
{
    struct reading *reading = worker->reading;
    struct block_counts counts = {0};
    struct error error;

    block_release(&worker->block);
    pthread_mutex_lock(&reading->read_lock);
    size_t index = reading->blocks_read++;
    bool ok = input_next_block(reading->input, &worker->block, sample_parser_split,
                               &reading->anchor, &error);
    pthread_mutex_unlock(&reading->read_lock);

    ok = ok && sample_parser_feed(worker->parser, worker->block.text, &counts, &error) &&
         (!worker->sink->idle || worker->sink->idle(worker->sink, &error));

    pthread_mutex_lock(&reading->result_lock);
    record_block(reading, index, &counts);
    if (!ok && !reading->failed) {
        reading->failed = true;
        reading->failed_block = index;
        reading->too_deep_at = counts.too_deep_at;
        if (!counts.too_deep_at)
            reading->error = error;
    }
    bool more = !reading->failed && worker->block.text.len;
    pthread_mutex_unlock(&reading->result_lock);
    return more;
}

static void *work(void *worker)
{
    while (parse_next_block(worker))
        continue;
    return NULL;
}

static void run_workers(struct reading *reading, struct worker *workers, unsigned threads)
{
    struct sample_sink *sink = workers[0].sink;
    unsigned started = 1;
    while (parse_next_block(&workers[0])) {
        while (started < threads && sink->fork && (workers[started].sink = sink->fork(sink))) {
            struct worker *worker = &workers[started];
            worker->reading = reading;
            worker->parser = sample_parser_create(reading->anchor, worker->sink, NULL);
            if (pthread_create(&worker->thread, NULL, work, worker) == 0)
                started++;
            else
                threads = started;
        }
    }
    for (unsigned i = 1; i < started; i++)
        pthread_join(workers[i].thread, NULL);
}

static uint64_t lines_before(const struct reading *reading, size_t block)
{
    uint64_t lines = 0;
    for (size_t i = 0; i < block; i++)
        lines += reading->lines_in_block.items[i];
    return lines;
}

static struct junk collect_junk(const struct reading *reading)
{
    struct junk junk = reading->first_junk;
    junk.count = reading->junk_count;
    junk.first_line += lines_before(reading, reading->first_junk_block);
    return junk;
}

static struct stream_cuts collect_cuts(struct reading *reading)
{
    struct stream_cuts cuts = {0};
    uint64_t lines = 0;
    size_t blocks_counted = 0;
    array_sort(&reading->cuts, array_compare_keys);
    array_each (next, &reading->cuts) {
        while (blocks_counted < next->block)
            lines += reading->lines_in_block.items[blocks_counted++];
        stream_cuts_join(&cuts, next->cuts, lines);
    }
    stream_cuts_finish(&cuts);
    return cuts;
}

/* Adds what the workers found to the reader, and gives a failure its line number. */
static void collect_results(struct sample_reader *reader, struct reading *reading)
{
    const char *name = reader->input_name = reading->input->name;
    reader->samples += reading->samples;
    reader->lost += reading->lost;
    reader->junk = collect_junk(reading);
    struct stream_cuts cuts = collect_cuts(reading);
    if (cuts.count)
        array_push(&reader->cut_inputs, (struct cut_input){name, cuts});
    if (reading->too_deep_at)
        error_set(&reading->error, 0, SAMPLE_TOO_DEEP, name,
                  (uintmax_t)(lines_before(reading, reading->failed_block) + reading->too_deep_at),
                  SAMPLE_DEPTH_LIMIT);
}

bool sample_reader_read(struct sample_reader *reader, struct input *input, struct sample_sink *sink,
                        struct error *error)
{
    struct reading reading = {.input = input,
                              .read_lock = PTHREAD_MUTEX_INITIALIZER,
                              .result_lock = PTHREAD_MUTEX_INITIALIZER};
    if (!find_anchor(input, &reading.anchor, error))
        return false;

    unsigned threads = reader->threads ? reader->threads : 1;
    struct worker *workers = memory_zeroed(threads, sizeof *workers);
    workers[0].reading = &reading;
    workers[0].sink = sink;
    workers[0].parser = sample_parser_create(reading.anchor, sink, &reader->info);
    run_workers(&reading, workers, threads);
    for (unsigned i = 0; i < threads; i++) {
        sample_parser_destroy(workers[i].parser);
        block_deinit(&workers[i].block);
    }
    free(workers);

    collect_results(reader, &reading);
    array_deinit(&reading.cuts);
    array_deinit(&reading.lines_in_block);
    if (reading.failed) {
        *error = reading.error;
        return false;
    }
    return !reader->samples ||
           junk_report(&reader->junk, input->name, reader->strict, reader->notices, error);
}

bool sample_reader_finish(const struct sample_reader *reader, struct error *error)
{
    const char *name = reader->input_name;
    samples_report_lost(reader->notices, reader->lost, reader->samples);
    if (reader->samples) {
        array_each (input, &reader->cut_inputs)
            stream_cuts_report(&input->cuts, input->name, reader->notices);
        return true;
    }
    if (reader->junk.count)
        return fail(error,
                    "%s:%" PRIu64 ": no samples; expected the text of prec, pscript or "
                    "perf script, not: %s",
                    name, reader->junk.first_line, reader->junk.first_text);
    if (reader->cut_inputs.count)
        return fail(error, "%s: no samples: the stream ends after its opening comments",
                    array_last(&reader->cut_inputs).name);
    if (reader->info.producer)
        return fail(error,
                    "%s: no samples: none were taken or selected; a target that is idle or "
                    "very brief needs prec --wall or a higher -F, a parent of workers --tree, and "
                    "a small heap a smaller -c",
                    name);
    return fail(error, "%s: no samples: the input is empty", name);
}

void sample_reader_deinit(struct sample_reader *reader)
{
    stream_info_deinit(&reader->info);
    array_deinit(&reader->cut_inputs);
}
