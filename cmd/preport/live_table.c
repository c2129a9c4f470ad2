#include "preport/live_table.h"

#include "base/clock.h"
#include "base/file.h"
#include "cli/filter.h"
#include "load/format.h"
#include "preport/screen.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#define HALF_LIFE_SECONDS 2.0
#define FAINTEST_PERCENT 0.005
enum {
    HEADING_ROWS = 6,
    PLAIN_ROWS = 30
};

struct live_table {
    struct sample_sink sink;
    struct cli_words inputs;
    struct sample_reader reader;
    int ended_fd;
    bool read_all;
    struct error error;

    pthread_mutex_t lock; /* over these two */
    struct report *report;
    uint64_t lost;
};

static bool take_sample(struct sample_sink *sink, const struct sample *sample, struct error *error)
{
    struct live_table *live = (struct live_table *)sink;
    pthread_mutex_lock(&live->lock);
    bool ok = live->report->sink.sample(&live->report->sink, sample, error);
    pthread_mutex_unlock(&live->lock);
    return ok;
}

static void take_loss(struct sample_sink *sink, const struct loss *loss)
{
    struct live_table *live = (struct live_table *)sink;
    pthread_mutex_lock(&live->lock);
    live->lost += loss->count;
    pthread_mutex_unlock(&live->lock);
}

static void take_comment(struct sample_sink *sink, struct str line)
{
    struct live_table *live = (struct live_table *)sink;
    pthread_mutex_lock(&live->lock);
    live->report->sink.comment(&live->report->sink, line);
    pthread_mutex_unlock(&live->lock);
}

static bool read_input(void *context, struct input *input, struct error *error)
{
    struct live_table *live = context;
    return format_expect_text(input, error) &&
           sample_reader_read(&live->reader, input, &live->sink, error);
}

static void *read_all(void *context)
{
    struct live_table *live = context;
    live->read_all = filter_read(live->inputs, read_input, live, &live->error);
    eventfd_write(live->ended_fd, 1);
    return NULL;
}

/* Takes in the samples since the last time, which was `elapsed_ns` ago, and prints the tables. */
static void refresh(struct live_table *live, struct section_style style, size_t rows,
                    uint64_t elapsed_ns, struct buffer *text)
{
    struct writer out = {.buffer = *text, .fd = -1};
    pthread_mutex_lock(&live->lock);
    struct report *report = live->report;
    buffer_printf(&out.buffer, "# Total Lost Samples: %" PRIu64 "\n", live->lost);
    buffer_add_text(&out.buffer, report->sections.count ? "" : "# Waiting for samples\n");
    array_each (section, &report->sections) {
        section_fade(section, exp2(-clock_seconds(elapsed_ns) / HALF_LIFE_SECONDS));
        section_tally(section, report);
        stacks_clear(&section->stacks);
        style.most_rows = MAX(rows / report->sections.count, HEADING_ROWS + 1) - HEADING_ROWS;
        section_print(report, section, &style, &out);
    }
    pthread_mutex_unlock(&live->lock);
    *text = out.buffer;
}

static enum screen_event show_until_end(struct live_table *live, struct section_style style,
                                        uint64_t interval_ns, struct writer *out)
{
    bool on_screen = isatty(out->fd);
    uint64_t last_ns = clock_now_ns();
    uint64_t next_ns = last_ns + interval_ns;
    enum screen_event event = on_screen ? SCREEN_CHANGED : screen_wait(live->ended_fd, next_ns);
    if (on_screen)
        screen_enter();
    for (; event != SCREEN_OTHER_FD && event != SCREEN_QUIT;
         event = screen_wait(live->ended_fd, next_ns)) {
        uint64_t now_ns = clock_now_ns();
        refresh(live, style, on_screen ? screen_rows() : PLAIN_ROWS, now_ns - last_ns,
                &out->buffer);
        last_ns = now_ns;
        next_ns = event == SCREEN_TIMEOUT ? now_ns + interval_ns : next_ns;
        if (on_screen) {
            screen_show(buffer_str(&out->buffer));
            out->buffer.len = 0;
        } else {
            buffer_add_char(&out->buffer, '\n');
            writer_flush(out);
        }
    }
    screen_leave();
    return event;
}

/* What is said while the other screen is up would go with it, so the reader has been quiet. */
static bool finish_reading(struct live_table *live, struct error *error)
{
    *error = live->error;
    live->reader.notices = &cli_notices;
    return live->read_all && sample_reader_finish(&live->reader, error) &&
           junk_report(&live->reader.junk, "input", false, &cli_notices, error);
}

bool live_table_run(struct cli_words inputs, struct report *report,
                    const struct live_options *options, struct writer *out, struct error *error)
{
    SCOPED_FD ended_fd = eventfd(0, EFD_CLOEXEC);
    struct live_table live = {
        .sink = {.sample = take_sample, .loss = take_loss, .comment = take_comment},
        .inputs = inputs,
        .reader.strict = options->strict,
        .ended_fd = ended_fd,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .report = report};
    struct section_style style = options->style;
    style.graph.type = GRAPH_NONE;
    style.is_faded = true;
    style.percent_limit = fmax(style.percent_limit, FAINTEST_PERCENT);
    pthread_t thread;
    int errnum = pthread_create(&thread, NULL, read_all, &live);
    if (errnum)
        return fail_errno(error, errnum, "cannot start a thread");
    if (show_until_end(&live, style, options->interval_ns, out) == SCREEN_QUIT)
        _exit(EXIT_SUCCESS);

    pthread_join(thread, NULL);
    bool ok = finish_reading(&live, error);
    if (ok)
        refresh(&live, style, PLAIN_ROWS, 0, &out->buffer);
    sample_reader_deinit(&live.reader);
    return ok;
}
