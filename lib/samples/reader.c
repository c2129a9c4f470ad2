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

struct job {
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
    struct job *job;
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
            start.len = input_cut_at_line(start, NULL);
        *anchor = header_line_find_anchor(start);
        if (*anchor == ANCHOR_TIME || is_all || size >= PROBE_SIZE)
            return true;
    }
}

static void record_block(struct job *job, size_t index, const struct block_counts *counts)
{
    array_extend_zeroed(&job->lines_in_block, index + 1);
    job->lines_in_block.items[index] = counts->lines;
    job->samples += counts->samples;
    job->lost += counts->lost;
    if (counts->cuts.first_role != COMMENT_OTHER)
        array_push(&job->cuts, (struct block_cuts){index, counts->cuts});
    if (counts->junk.count && (!job->junk_count || index < job->first_junk_block)) {
        job->first_junk = counts->junk;
        job->first_junk_block = index;
    }
    job->junk_count += counts->junk.count;
}

/* Reads and parses one block. False when there is no more to do. */
static bool take_turn(struct worker *worker)
{
    struct job *job = worker->job;
    struct block_counts counts = {0};
    struct error error;

    pthread_mutex_lock(&job->read_lock);
    size_t index = job->blocks_read++;
    bool ok = input_next_block(job->input, &worker->block, sample_parser_cut, &job->anchor, &error);
    pthread_mutex_unlock(&job->read_lock);

    ok = ok && sample_parser_feed(worker->parser, worker->block.text, &counts, &error) &&
         (!worker->sink->idle || worker->sink->idle(worker->sink, &error));

    pthread_mutex_lock(&job->result_lock);
    record_block(job, index, &counts);
    if (!ok && !job->failed) {
        job->failed = true;
        job->failed_block = index;
        job->too_deep_at = counts.too_deep_at;
        if (!counts.too_deep_at)
            job->error = error;
    }
    bool more = !job->failed && worker->block.text.len;
    pthread_mutex_unlock(&job->result_lock);
    return more;
}

static void *work(void *worker)
{
    while (take_turn(worker))
        continue;
    return NULL;
}

static void run_workers(struct job *job, struct worker *workers, unsigned threads)
{
    struct sample_sink *sink = workers[0].sink;
    unsigned started = 1;
    while (take_turn(&workers[0])) {
        while (started < threads && sink->fork && (workers[started].sink = sink->fork(sink))) {
            struct worker *worker = &workers[started];
            worker->job = job;
            worker->parser = sample_parser_create(job->anchor, worker->sink, NULL);
            if (pthread_create(&worker->thread, NULL, work, worker) == 0)
                started++;
            else
                threads = started;
        }
    }
    for (unsigned i = 1; i < started; i++)
        pthread_join(workers[i].thread, NULL);
}

static uint64_t lines_before(const struct job *job, size_t block)
{
    uint64_t lines = 0;
    for (size_t i = 0; i < block; i++)
        lines += job->lines_in_block.items[i];
    return lines;
}

static struct junk collect_junk(const struct job *job)
{
    struct junk junk = job->first_junk;
    junk.count = job->junk_count;
    junk.first_line += lines_before(job, job->first_junk_block);
    return junk;
}

static struct stream_cuts collect_cuts(struct job *job)
{
    struct stream_cuts cuts = {0};
    uint64_t lines = 0;
    size_t blocks_counted = 0;
    array_sort(&job->cuts, array_compare_keys);
    array_each (next, &job->cuts) {
        while (blocks_counted < next->block)
            lines += job->lines_in_block.items[blocks_counted++];
        stream_cuts_join(&cuts, next->cuts, lines);
    }
    stream_cuts_finish(&cuts);
    return cuts;
}

/* Adds what the workers found to the reader, and gives a failure its line number. */
static void collect_results(struct sample_reader *reader, struct job *job)
{
    const char *name = reader->input_name = job->input->name;
    reader->samples += job->samples;
    reader->lost += job->lost;
    reader->junk = collect_junk(job);
    struct stream_cuts cuts = collect_cuts(job);
    if (cuts.count)
        array_push(&reader->cut_inputs, (struct cut_input){name, cuts});
    if (job->too_deep_at)
        error_set(&job->error, 0, SAMPLE_TOO_DEEP, name,
                  (uintmax_t)(lines_before(job, job->failed_block) + job->too_deep_at),
                  SAMPLE_DEPTH_LIMIT);
}

bool sample_reader_read(struct sample_reader *reader, struct input *input, struct sample_sink *sink,
                        struct error *error)
{
    struct job job = {.input = input,
                      .read_lock = PTHREAD_MUTEX_INITIALIZER,
                      .result_lock = PTHREAD_MUTEX_INITIALIZER};
    if (!find_anchor(input, &job.anchor, error))
        return false;

    unsigned threads = reader->threads ? reader->threads : 1;
    struct worker *workers = memory_zeroed(threads, sizeof *workers);
    workers[0].job = &job;
    workers[0].sink = sink;
    workers[0].parser = sample_parser_create(job.anchor, sink, &reader->info);
    run_workers(&job, workers, threads);
    for (unsigned i = 0; i < threads; i++) {
        sample_parser_destroy(workers[i].parser);
        block_deinit(&workers[i].block);
    }
    free(workers);

    collect_results(reader, &job);
    array_deinit(&job.cuts);
    array_deinit(&job.lines_in_block);
    if (job.failed) {
        *error = job.error;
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
                    "very brief needs prec --wall or a higher -F",
                    name);
    return fail(error, "%s: no samples: the input is empty", name);
}

void sample_reader_deinit(struct sample_reader *reader)
{
    stream_info_deinit(&reader->info);
    array_deinit(&reader->cut_inputs);
}
