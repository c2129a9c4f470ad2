/* Samples text, into each of the filters that read it. */
#include "../folding.h"
#include "../formats.h"

#include "calls/paths.h"
#include "calls/statistics.h"
#include "export/pprof.h"
#include "report/section_printer.h"
#include "samples/reader.h"
#include "samples/stream.h"

struct job {
    struct sample_reader reader;
    struct input input;
    struct writer *out;
    struct error error;
    uint64_t *choices;
};

static bool read_into(struct job *job, struct sample_sink *sink)
{
    return sample_reader_read(&job->reader, &job->input, sink, &job->error) && job->reader.samples;
}

static void as_pcollapse(struct job *job)
{
    struct fold_options options = choose_fold_options(job->choices);
    struct fold *fold = fold_create(&options);
    if (read_into(job, fold_sink(fold, &job->reader.info)))
        finish_fold(fold);
    fold_destroy(fold);
}

static void as_pscript(struct job *job)
{
    struct stream stream = {.out = job->out};
    stream.style.added = choose(job->choices) ? FIELD_SRCLINE | FIELD_PID : 0;
    stream.style.no_inline = choose(job->choices);
    if (read_into(job, stream_sink(&stream)))
        CHECK(stream_finish(&stream, NULL, &job->error));
    stream_deinit(&stream);
}

static void as_preport(struct job *job)
{
    struct report report;
    struct section_style style = {.graph.type = choose_below(job->choices, GRAPH_FOLDED + 1)};
    style.graph.from_callee = choose(job->choices);
    style.graph.children = choose(job->choices);
    report_init(&report, (struct sort_order){{SORT_COMM, SORT_DSO, SORT_SYM}, 3});
    if (read_into(job, &report.sink)) {
        array_each (section, &report.sections) {
            section_tally(section, &report);
            section_print(&report, section, &style, job->out);
        }
    }
    report_deinit(&report);
}

static void as_pcalls_summary(struct job *job)
{
    struct pairing pairing;
    struct statistics statistics;
    statistics_init(&statistics, GROUP_THREAD);
    pairing_init(&pairing, &job->reader.info, &statistics.observer);
    if (read_into(job, &pairing.sink)) {
        pairing_finish(&pairing);
        if (!statistics_print_summary(&statistics, &pairing, NULL, job->out))
            statistics_print_functions(&statistics, &pairing, NULL, job->out);
    }
    statistics_deinit(&statistics);
    pairing_deinit(&pairing);
}

static void as_pcalls_graph(struct job *job)
{
    struct pairing pairing;
    struct call_paths paths;
    call_paths_init(&paths, &pairing, choose(job->choices));
    pairing_init(&pairing, &job->reader.info, &paths.observer);
    if (read_into(job, &pairing.sink)) {
        pairing_finish(&pairing);
        if (choose(job->choices))
            call_paths_print_graph(&paths, (struct call_limits){0},
                                   choose(job->choices) ? "," : NULL, job->out);
        else
            call_paths_print_folded(&paths, job->out);
    }
    call_paths_deinit(&paths);
    pairing_deinit(&pairing);
}

static void as_pexport(struct job *job)
{
    struct pprof *pprof = pprof_create();
    if (read_into(job, pprof_sink(pprof)))
        (void)!pprof_write(pprof, &job->reader.info, NULL, job->out, &job->error);
    pprof_destroy(pprof);
}

static void fuzz(struct str bytes, uint64_t *choices)
{
    static void (*const filters[])(struct job *) = {as_pcollapse,      as_pscript,      as_preport,
                                                    as_pcalls_summary, as_pcalls_graph, as_pexport};
    SCOPED_OUTPUT(out);
    struct job job = {.input = input_holding(bytes), .out = &out, .choices = choices};
    check_formats(bytes);
    filters[choose_below(choices, COUNT_OF(filters))](&job);
    sample_reader_deinit(&job.reader);
    input_close(&job.input);
}
