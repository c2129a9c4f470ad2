#include "pstat/kernel_functions.h"

#include "calls/trace_stat.h"
#include "cli/measuring.h"
#include "cli/output.h"
#include "pmu/kernel_profiler.h"

static struct kernel_profiler profiler;

static void stop_on_abort(void)
{
    kernel_profiler_stop(&profiler);
}

static bool print_results(const char *separator, struct writer *out, struct error *error)
{
    struct statistics statistics;
    struct pairing functions;
    struct junk junk = {0};
    SCOPED_NAMES(files);
    SCOPED_BUFFER(text);
    bool ok = true;
    statistics_init(&statistics, GROUP_ALL);
    pairing_init(&functions, NULL, &statistics.observer);
    kernel_profiler_list(&profiler, &files);
    array_each (file, &files) {
        ok = ok && kernel_profiler_read(&profiler, *file, &text, error);
        trace_stat_add(&statistics, &functions, *file, buffer_str(&text), &junk);
    }
    if (ok && !statistics.all.count)
        notice(&cli_notices, "none of those kernel functions was called");
    statistics_print_functions(&statistics, &functions, separator, out);
    statistics_deinit(&statistics);
    pairing_deinit(&functions);
    return ok && junk_report(&junk, "trace_stat", false, &cli_notices, error);
}

bool kernel_functions_run(struct run *run, const char *globs, const char *separator,
                          struct writer *out, struct error *error)
{
    output_call_on_abort(stop_on_abort);
    bool ok = measuring_prepare(run, false, error) &&
              kernel_profiler_start(&profiler, str_from(globs), error) && run_start(run, error);
    if (ok)
        run_wait(run, UINT64_MAX);
    kernel_profiler_stop(&profiler);
    ok = ok && print_results(separator, out, error);
    kernel_profiler_deinit(&profiler);
    return ok;
}
