#include "samples/sample.h"

const struct frame *sample_host_frame(const struct sample *sample)
{
    size_t host = 0;
    while (host + 1 < sample->depth && sample->frames[host]->kind == FRAME_INLINED)
        host++;
    return sample->depth ? sample->frames[host] : NULL;
}
