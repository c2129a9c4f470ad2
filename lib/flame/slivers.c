#include "flame/slivers.h"

#include <math.h>

/* No screen shows a gap of this many pixels. */
#define UNSEEN_GAP 0.02

void slivers_add(struct slivers *slivers, struct sliver frame)
{
    array_extend_zeroed(&slivers->open, (size_t)frame.row + 1);
    struct open_sliver *open = &slivers->open.items[frame.row];
    struct sliver *last = open->number ? &slivers->all.items[open->number - 1] : NULL;
    if (last && last->lane == frame.lane && frame.x < open->stretch_end) {
        last->width += frame.width;
        return;
    }
    open->stretch_end = (floor(frame.x / slivers->stretch) + 1) * slivers->stretch;
    if (last && last->lane == frame.lane && frame.x - (last->x + last->width) < UNSEEN_GAP) {
        last->width = frame.x + frame.width - last->x;
        return;
    }
    array_push(&slivers->all, frame);
    open->number = slivers->all.count;
}

void slivers_interrupt(struct slivers *slivers, uint32_t row)
{
    if (row < slivers->open.count)
        slivers->open.items[row].number = 0;
}

void slivers_deinit(struct slivers *slivers)
{
    array_deinit(&slivers->all);
    array_deinit(&slivers->open);
}
