/* exits: calls each way_* function 100 times. They leave by different kinds of instruction. */
#include "spin.h"

#include <unistd.h>

KEEP void target(int n)
{
    sink += n;
}

static void (*volatile pointer)(int) = target;

KEEP void way_leaf(int n)
{
    sink ^= n;
}

KEEP void way_return(int n)
{
    sink += getppid() + n;
}

KEEP void way_tail(int n)
{
    target(n + 1);
}

KEEP void way_pointer(int n)
{
    pointer(n + 1);
}

int main(void)
{
    for (int i = 0; i < 100; i++) {
        way_leaf(i);
        way_return(i);
        way_tail(i);
        way_pointer(i);
    }
    return 0;
}
