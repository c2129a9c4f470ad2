/*
 * remap MAPS FORKS [FILE]: maps and unmaps a page of code, or of the file, at ever lower addresses.
 * Then it forks children that exit, mapping one more page before each.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void map_and_unmap(int fd)
{
    static char *place = (char *)0x7000000000;
    size_t page = (size_t)getpagesize();
    place -= 2 * page;
    munmap(mmap(place, page, PROT_READ | PROT_EXEC,
                MAP_PRIVATE | MAP_FIXED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0),
           page);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    int fd = argc > 3 ? open(argv[3], O_RDONLY) : -1;
    for (long maps = strtol(argv[1], NULL, 10); maps > 0; maps--)
        map_and_unmap(fd);
    for (long forks = strtol(argv[2], NULL, 10); forks > 0; forks--) {
        map_and_unmap(fd);
        if (!fork())
            _exit(0);
        wait(NULL);
    }
    return 0;
}
