#include "resolve/queued_sample.h"

static void choose_fields(struct sample *sample, const struct queued *queued, unsigned extra)
{
    const struct perf_event_attr *attr = &queued->event->attr;
    sample->fields = FIELD_PERIOD | FIELD_EVENT | FIELDS_OF_FRAME;
    if (attr->sample_type & PERF_SAMPLE_TID)
        sample->fields |= FIELD_COMM | FIELD_PID | FIELD_TID;
    if (attr->sample_type & PERF_SAMPLE_CPU)
        sample->fields |= FIELD_CPU;
    if (attr->sample_type & PERF_SAMPLE_TIME)
        sample->fields |= FIELD_TIME;
    if (queued->event->is_from_trace)
        sample->fields |= FIELD_FLAGS | FIELD_ADDR;

    bool is_branch = !queued->is_unsampled && event_is_traced_branch(queued->event);
    unsigned unusual = FIELD_PID | FIELD_SRCLINE | FIELD_FLAGS | (is_branch ? 0 : FIELD_ADDR);
    if (attr->type == PERF_TYPE_TRACEPOINT) {
        sample->fields |= FIELD_TRACE;
        unusual |= FIELD_PERIOD | (queued->has_callers || queued->location_count ? 0U : FIELD_IP);
    }
    sample->usual_fields = (sample->fields & ~unusual) | extra;
}

struct sample queued_to_sample(const struct queued *queued, const struct resolver_options *options)
{
    struct sample sample = {
        .comm = str_from(queued->comm),
        .pid = queued->pid,
        .tid = queued->tid,
        .cpu = (uint32_t)queued->cpu,
        .time_ns = queued->time_ns,
        .time_is_precise = options->precise_times,
        .period = queued->period,
        .event = str_from(queued->event->name),
        .has_chain = queued->has_callers,
    };
    if (queued->event->is_from_trace) {
        const struct record_branch *traced = (const void *)queued_raw(queued).ptr;
        sample.branch = (struct branch_facts){traced->flags, traced->left_out};
        sample.target_address = traced->target;
    }
    choose_fields(&sample, queued, options->extra_fields);
    return sample;
}
