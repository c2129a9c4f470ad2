/*
 * vectors BYTES: 100 ms of CPU below main;outer;middle;leaf, with SVE vectors of that length. The
 * last two keep some in their frames, whose sizes so depend on it.
 */
#ifdef __ARM_FEATURE_SVE

#include "spin.h"

#include <arm_sve.h>
#include <stdlib.h>
#include <sys/prctl.h>

KEEP void leaf(const svint32_t *step)
{
    volatile svint32_t sum = *step;
    for (int i = 0; i < 20000; i++)
        sum = svadd_x(svptrue_b32(), sum, *step);
}

KEEP void middle(void)
{
    svint32_t step = svdup_s32((int)sink);
    leaf(&step);
    sink++; /* no tail call */
}

KEEP void outer(void)
{
    middle();
    sink++;
}

int main(int argc, char **argv)
{
    long length = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    if (prctl(PR_SVE_SET_VL, length) != length)
        return 1;
    while (cpu_ms() < 100)
        outer();
    return 0;
}

#endif
