#include "samples/sample.h"

#include "samples/event_name.h"

#include <inttypes.h>
#include <sys/param.h>

uint64_t sample_length_ns(const struct sample *sample)
{
    bool is_interval = sample->fields & FIELD_PERIOD && event_name_is_interval(sample->event);
    return is_interval ? MIN(sample->period, sample->time_ns) : 0;
}

const struct frame *sample_host_frame(const struct sample *sample)
{
    size_t host = 0;
    while (host + 1 < sample->depth && sample->frames[host]->kind == FRAME_INLINED)
        host++;
    return sample->depth ? sample->frames[host] : NULL;
}

void samples_report_lost(const struct notices *notices, uint64_t lost, uint64_t kept)
{
    if (lost)
        notice(notices, "%" PRIu64 " sample%s lost while recording, beside %" PRIu64 " kept", lost,
               lost == 1 ? " was" : "s were", kept);
}
