/* What stands for itrace.c in a build without libipt. */
#include "built_in.h"
#if !HAS_INTEL_PT

#include "itrace/itrace.h"

#define LEFT_OUT "--itrace needs libipt, which this build of pflame was made without"

struct itrace *itrace_create(const struct itrace_options *options, struct perfdata_reader *reader,
                             const struct input *input, struct error *error)
{
    (void)options, (void)reader, (void)input;
    error_set(error, 0, LEFT_OUT);
    return NULL;
}

void itrace_destroy(struct itrace *itrace)
{
    (void)itrace;
}

const struct event_list *itrace_events(const struct itrace *itrace)
{
    (void)itrace;
    return NULL;
}

bool itrace_replay(struct itrace *itrace, struct record_sink *sink, struct known_code code,
                   struct error *error)
{
    (void)itrace, (void)sink, (void)code;
    return fail(error, LEFT_OUT);
}

void itrace_report(const struct itrace *itrace, const struct notices *notices)
{
    (void)itrace, (void)notices;
}

#endif
