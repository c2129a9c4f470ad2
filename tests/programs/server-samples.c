/*
 * Prints the samples text of a made-up server: server-samples SECONDS
 *
 * Its 16 threads share a name and are sampled at 997 Hz. The load of each drifts between 70% and
 * 100%, over 4,000 stacks whose weights follow Zipf's law. About once a second all of them spend
 * 100 ms in compact_heap. The text is the same on every run.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S (1000 * NS_PER_MS)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    PID = 4200,
    THREADS = 16,
    PERIOD_NS = 1003009,
    START_S = 100000, /* so that all times have as many digits */
    STACKS = 4000,
    DEEPEST = 16,
    LINE_SIZE = 80,
    LOTS = 1 << 18,
    LEAST_LOAD_PERCENT = 70,
    SPIKE_EVERY_MS = 1013,
    SPIKE_MS = 100,
};

struct stack {
    char text[DEEPEST * LINE_SIZE]; /* leaf first, and then an empty line */
    size_t len, depth;
};

static struct stack stacks[STACKS], spike;
static const struct stack *lots[LOTS]; /* each stack as often as it is likely */

static uint32_t random_below(uint32_t limit)
{
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)((state >> 32) * limit >> 32);
}

static void call(struct stack *callee, const struct stack *caller, const char *name)
{
    int len = snprintf(callee->text, LINE_SIZE, "\t1000 %s+0x10 (/opt/server)\n", name);
    memcpy(callee->text + len, caller->text, caller->len);
    callee->len = (size_t)len + caller->len;
    callee->depth = caller->depth + 1;
}

static void make_stacks(void)
{
    static const char *const verbs[] = {"parse", "route",  "load",  "store", "check", "encode",
                                        "merge", "lookup", "write", "hash",  "copy",  "render"};
    static const char *const nouns[] = {"request", "header", "session", "row",   "index", "page",
                                        "token",   "reply",  "cache",   "query", "user",  "log"};
    static struct stack root = {"\n", 1, 0}, start;
    call(&start, &root, "start_thread");
    call(&stacks[0], &start, "serve");
    call(&spike, &stacks[0], "compact_heap");
    for (uint32_t i = 1; i < STACKS; i++) {
        const struct stack *caller;
        do
            caller = &stacks[random_below(i)];
        while (caller->depth == DEEPEST - 1);
        char name[LINE_SIZE / 2];
        const char *verb = verbs[random_below(COUNT_OF(verbs))];
        const char *noun = nouns[random_below(COUNT_OF(nouns))];
        snprintf(name, sizeof name, "%s_%s_v%" PRIu32, verb, noun, random_below(10));
        call(&stacks[i], caller, name);
    }
}

/* The stacks that were made last, which are leaves, are the heaviest. */
static void make_lots(void)
{
    double total = 0, sum = 0;
    for (int rank = 1; rank <= STACKS; rank++)
        total += 1.0 / rank;
    for (int rank = 1, lot = 0; rank <= STACKS; rank++)
        for (sum += 1.0 / rank; lot < LOTS && lot < sum / total * LOTS; lot++)
            lots[lot] = &stacks[STACKS - rank];
}

/* Up and down again, in a time that differs from thread to thread. */
static uint64_t load_percent(uint64_t thread, uint64_t elapsed_ms)
{
    uint64_t half_ms = 20000 + 7000 * thread;
    uint64_t phase_ms = (elapsed_ms + 9000 * thread) % (2 * half_ms);
    uint64_t height_ms = phase_ms < half_ms ? phase_ms : 2 * half_ms - phase_ms;
    return LEAST_LOAD_PERCENT + (100 - LEAST_LOAD_PERCENT) * height_ms / half_ms;
}

static void put_digits(char *end, int count, uint64_t value)
{
    for (; count--; value /= 10)
        *--end = (char)('0' + value % 10);
}

/* printf() would take longer than the program that reads this. */
static void print_sample(uint64_t thread, uint64_t time_ns, const struct stack *stack)
{
    char header[] = "worker 4200/0000 000000.000000: 1003009 cpu-clock:\n";
    put_digits(header + strlen("worker 4200/0000"), 4, PID + 1 + thread);
    put_digits(header + strlen("worker 4200/0000 000000"), 6, time_ns / NS_PER_S);
    put_digits(header + strlen("worker 4200/0000 000000.000000"), 6, time_ns % NS_PER_S / 1000);
    fwrite_unlocked(header, 1, sizeof header - 1, stdout);
    fwrite_unlocked(stack->text, 1, stack->len, stdout);
}

static uint64_t print_samples(uint64_t seconds)
{
    uint64_t count = 0;
    for (uint64_t tick_ns = 0; tick_ns < seconds * NS_PER_S; tick_ns += PERIOD_NS) {
        uint64_t elapsed_ms = tick_ns / NS_PER_MS;
        int is_spike = elapsed_ms % SPIKE_EVERY_MS >= SPIKE_EVERY_MS - SPIKE_MS;
        for (uint64_t thread = 0; thread < THREADS; thread++) {
            if (!is_spike && random_below(100) >= load_percent(thread, elapsed_ms))
                continue;
            print_sample(thread, START_S * NS_PER_S + tick_ns + thread * PERIOD_NS / THREADS,
                         is_spike ? &spike : lots[random_below(LOTS)]);
            count++;
        }
    }
    return count;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: server-samples SECONDS\n", stderr);
        return 2;
    }
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    make_stacks();
    make_lots();

    printf("# ========\n# producer : server-samples\n# format : pflame-samples 1\n"
           "# command : ./server\n# clock : time = %d.0, date = 2026-03-01T13:30:05.25Z\n"
           "# ========\n#\n",
           START_S);
    uint64_t count = print_samples(strtoull(argv[1], NULL, 10));
    printf("# totals : samples = %" PRIu64 ", lost = 0\n", count);
    return fflush(stdout) != 0;
}
