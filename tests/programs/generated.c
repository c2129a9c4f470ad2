/*
 * generated [MS [moved]]: 100 ms of CPU, or MS, in code that it wrote itself at address 0x10000000,
 * and then 20 ms in `after`. It makes no map. With "moved", the code is written elsewhere and
 * brought there by mremap(), which the kernel does not report.
 */
#include "spin.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Counts its argument down to zero. */
#ifdef __aarch64__
static const uint32_t loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0}; /* subs x0; b.ne; ret */
#else
static const uint8_t loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3}; /* dec %rdi; jnz; ret */
#endif

KEEP void after(void)
{
    spin(20);
}

int main(int argc, char **argv)
{
    void *place = (void *)0x10000000;
    char *code =
        mmap(argc > 2 ? (void *)0x20000000 : place, sizeof loop, PROT_READ | PROT_WRITE | PROT_EXEC,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    if (code == MAP_FAILED)
        return 1;
    memcpy(code, loop, sizeof loop);
    if (argc > 2)
        code = mremap(code, sizeof loop, sizeof loop, MREMAP_MAYMOVE | MREMAP_FIXED, place);
    __builtin___clear_cache(code, code + sizeof loop);
    for (double end = cpu_ms() + (argc > 1 ? strtod(argv[1], NULL) : 100); cpu_ms() < end;)
        ((void (*)(long))code)(1000000);
    after();
    return 0;
}
