/* generated: 100 ms of CPU in code that it wrote itself, at address 0x10000000. It makes no map. */
#include "spin.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

/* Counts its argument down to zero. */
#ifdef __aarch64__
static const uint32_t loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0}; /* subs x0; b.ne; ret */
#else
static const uint8_t loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3}; /* dec %rdi; jnz; ret */
#endif

int main(void)
{
    char *code = mmap((void *)0x10000000, sizeof loop, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    if (code == MAP_FAILED)
        return 1;
    memcpy(code, loop, sizeof loop);
    __builtin___clear_cache(code, code + sizeof loop);
    for (double end = cpu_ms() + 100; cpu_ms() < end;)
        ((void (*)(long))code)(1000000);
    return 0;
}
