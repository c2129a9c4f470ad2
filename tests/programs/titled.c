/*
 * titled steady|restless|asleep PADDING: writes titles over its arguments, as PostgreSQL does, and
 * works under each in a function of the same name. The padding makes room for them.
 */
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char *room;
static size_t room_size;

static void set_title(const char *title)
{
    size_t len = strlen(title);
    memcpy(room, title, len + 1);
    memset(room + len, 0, room_size - len);
}

static long cpu_time_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline __attribute__((always_inline)) void work(const char *title, long length_us)
{
    set_title(title);
    for (long end_us = cpu_time_us() + length_us; cpu_time_us() < end_us;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
}

static __attribute__((noinline)) void mixing(long length_us)
{
    work("titled: ann mixing", length_us);
}

static __attribute__((noinline)) void baking(long length_us)
{
    work("titled: ann baking", length_us);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    char mode = argv[1][0];
    room = argv[0];
    room_size = (size_t)(argv[2] + strlen(argv[2]) - room);
    if (fork() != 0)
        return wait(NULL) < 0;

    if (mode == 's') {
        mixing(1000000);
        baking(1000000);
    } else if (mode == 'r') {
        for (int i = 0; i < 1000; i++) {
            mixing(300 + i * 37 % 400);
            baking(300 + i * 61 % 400);
        }
    } else {
        set_title("titled: ann resting");
        sleep(2);
    }
    return 0;
}
