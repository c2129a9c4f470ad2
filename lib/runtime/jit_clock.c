#include "runtime/jit_clock.h"

#include "base/clock.h"
#include "base/memory.h"
#include "process/kernel_clock.h"

#include <sys/param.h>

/* Two times that are as near as this mark the same event. A file's time is some ticks behind. */
#define NEAR_NS (12 * NS_PER_MS)
/* A clock is ruled out only by more than this, as perf's default one is near to ours at best. */
#define SLACK_NS NS_PER_S
#define CALIBRATION_NS (5 * NS_PER_MS)

static const struct jit_clock SAME_AS_SAMPLES = {.ns_per_tick = 1};
static const double UNITS_NS[] = {1, NS_PER_US, NS_PER_MS};

/* `base`, and `to - from` in other units. It stops at the ends of the range. */
static uint64_t carry_over(uint64_t base, uint64_t from, uint64_t to, double factor)
{
    uint64_t distance = to < from ? from - to : to - from;
    if (factor != 1) {
        double scaled = (double)distance * factor;
        distance = scaled < (double)INT64_MAX ? (uint64_t)scaled : INT64_MAX;
    }
    return to < from ? base - MIN(base, distance) : base + MIN(UINT64_MAX - base, distance);
}

uint64_t jit_clock_reading_at(const struct jit_clock *clock, uint64_t time_ns)
{
    return carry_over(clock->reading, clock->time_ns, time_ns, 1 / clock->ns_per_tick);
}

uint64_t jit_clock_time_of(const struct jit_clock *clock, uint64_t reading)
{
    return carry_over(clock->time_ns, clock->reading, reading, clock->ns_per_tick);
}

static uint64_t read_counter(clockid_t unused __attribute__((unused)))
{
    uint64_t ticks = 0;
#if defined(__x86_64__)
    ticks = __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
    return ticks;
}

/* The quickest of several readings, as we may be preempted in any one. */
static struct jit_clock read_beside_ours(uint64_t (*read)(clockid_t), clockid_t id)
{
    struct jit_clock best = {0};
    uint64_t quickest_ns = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before_ns = kernel_clock_now_ns();
        uint64_t reading = read(id);
        uint64_t taken_ns = kernel_clock_now_ns() - before_ns;
        if (taken_ns < quickest_ns)
            best = (struct jit_clock){reading, before_ns + taken_ns / 2, 1};
        quickest_ns = MIN(quickest_ns, taken_ns);
    }
    return best;
}

void jit_clocks_read(struct jit_clocks *clocks, bool with_counter)
{
    clocks->wall = read_beside_ours(clock_read_ns, CLOCK_REALTIME);
    clocks->since_boot = read_beside_ours(clock_read_ns, CLOCK_BOOTTIME);
    clocks->raw = read_beside_ours(clock_read_ns, CLOCK_MONOTONIC_RAW);
    if (!with_counter)
        return;
    const struct jit_clock *first = &clocks->first_counter;
    if (!first->time_ns) {
        clocks->first_counter = read_beside_ours(read_counter, 0);
        nanosleep(&(struct timespec){.tv_nsec = CALIBRATION_NS}, NULL);
    }
    struct jit_clock now = read_beside_ours(read_counter, 0);
    if (now.reading > first->reading && now.time_ns > first->time_ns) {
        now.ns_per_tick =
            (double)(now.time_ns - first->time_ns) / (double)(now.reading - first->reading);
        clocks->counter = now;
    }
}

struct contest {
    const struct jit_dump_times *times;
    const struct jit_landmarks *landmarks;
    struct jit_clock best;
    int best_score;
};

static bool is_near(const struct jit_clock *clock, uint64_t reading, uint64_t landmark_ns)
{
    uint64_t time_ns = jit_clock_time_of(clock, reading);
    return landmark_ns && MAX(time_ns, landmark_ns) - MIN(time_ns, landmark_ns) <= NEAR_NS;
}

/* The first function is compiled after the dump is made, and before any is run. */
static bool is_possible(const struct contest *contest, const struct jit_clock *clock)
{
    const struct jit_landmarks *landmarks = contest->landmarks;
    uint64_t first_ns = jit_clock_time_of(clock, contest->times->first);
    uint64_t earliest_ns = MAX(landmarks->started_ns, landmarks->mapped_ns);
    uint64_t latest_ns = jit_clock_time_of(clock, contest->times->latest);
    /* Only while recording is the file's time certain to be of this boot. */
    if (landmarks->started_ns && landmarks->written_ns &&
        latest_ns > landmarks->written_ns + SLACK_NS)
        return false;
    return first_ns && first_ns >= earliest_ns - MIN(earliest_ns, SLACK_NS) &&
           first_ns - MIN(first_ns, SLACK_NS) <= landmarks->sampled_ns;
}

/*
 * A clock scores for being possible, and for each landmark that it meets. Neither has to be met: V8
 * stamps its header by another clock than its records, and buffers those. Of equals the first wins.
 */
static void enter(struct contest *contest, struct jit_clock clock, int least_score)
{
    if (!(clock.ns_per_tick > 0) || !is_possible(contest, &clock))
        return;
    int score = 1 + is_near(&clock, contest->times->header, contest->landmarks->mapped_ns) +
                is_near(&clock, contest->times->latest, contest->landmarks->written_ns);
    if (score >= least_score && score > contest->best_score) {
        contest->best = clock;
        contest->best_score = score;
    }
}

static void enter_in_each_unit(struct contest *contest, struct jit_clock clock)
{
    for (size_t i = 0; i < COUNT_OF(UNITS_NS); i++)
        enter(contest,
              (struct jit_clock){clock.reading / (uint64_t)UNITS_NS[i], clock.time_ns,
                                 clock.ns_per_tick * UNITS_NS[i]},
              1);
}

/*
 * One that started with the process, or that is of another boot, has to meet both landmarks. They
 * show its unit only if they are far enough apart.
 */
static void enter_unlisted(struct contest *contest, double ns_per_tick)
{
    const int both_met = 3;
    const struct jit_landmarks *landmarks = contest->landmarks;
    if (landmarks->written_ns > landmarks->mapped_ns + 3 * NEAR_NS)
        enter(contest,
              (struct jit_clock){contest->times->header, landmarks->mapped_ns, ns_per_tick},
              both_met);
}

struct jit_clock jit_clock_infer(const struct jit_dump_times *times,
                                 const struct jit_landmarks *landmarks,
                                 const struct jit_clocks *clocks)
{
    struct contest contest = {times, landmarks};
    if (!times->is_cpu_counter) {
        enter_in_each_unit(&contest, SAME_AS_SAMPLES);
        enter_in_each_unit(&contest, clocks->wall);
        enter_in_each_unit(&contest, clocks->since_boot);
        enter_in_each_unit(&contest, clocks->raw);
    }
    enter(&contest, clocks->counter, 1);
    if (contest.best_score > 1)
        return contest.best;
    for (size_t i = 0; !times->is_cpu_counter && i < COUNT_OF(UNITS_NS); i++)
        enter_unlisted(&contest, UNITS_NS[i]);
    enter_unlisted(&contest, clocks->counter.ns_per_tick);
    /* The record of the mapping comes late if it was lost, and made up for from /proc. */
    contest.landmarks =
        &(struct jit_landmarks){landmarks->started_ns, .sampled_ns = landmarks->sampled_ns};
    if (landmarks->started_ns && !times->is_cpu_counter)
        enter(&contest, SAME_AS_SAMPLES, 1);
    return contest.best;
}
