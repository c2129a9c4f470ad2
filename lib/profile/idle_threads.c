#include "profile/idle_threads.h"

#include "samples/event_name.h"

#include <sys/param.h>

#define IDLE_SHARE 0.99
#define SHORTEST_LONG_NS (5 * NS_PER_MS)
/* A thread that serves one request may spend its life in one wait too, and that wait matters. */
#define SHORTEST_IDLE_NS NS_PER_S
/* Off-cpu does not show a thread running before its first wait, or after its last. */
#define LEAST_SHARE_IN_SIGHT 0.9

enum {
    PERIODS_IN_A_LONG_SAMPLE = 10,
    MOST_LIVES = 1 << 16
};

static bool is_off_cpu(const struct sample *sample)
{
    return str_equal(event_name_base(sample->event), STR(EVENT_OFF_CPU));
}

bool idle_threads_can_judge(const struct idle_threads *threads, const struct sample *sample)
{
    const unsigned needed = FIELD_TID | FIELD_TIME | FIELD_PERIOD;
    return (sample->fields & needed) == needed && event_name_is_interval(sample->event) &&
           (threads->clock_period_ns || is_off_cpu(sample));
}

static uint64_t key_of(const struct sample *sample)
{
    return table_key_of_pair(sample->fields & FIELD_PID ? (uint32_t)sample->pid : 0,
                             (uint32_t)sample->tid);
}

static uint64_t length_of(const struct idle_threads *threads, const struct thread_life *life)
{
    uint64_t span_ns = threads->lacks_running_time ? life->end_ns - life->start_ns : 0;
    return life->earlier_ns + MAX(life->sampled_ns, span_ns);
}

static int longest_first(const void *left, const void *right, void *threads)
{
    return THREE_WAY(length_of(threads, right), length_of(threads, left));
}

static void forget_half(struct idle_threads *threads)
{
    struct thread_life *lives = threads->lives.items;
    qsort_r(lives, threads->lives.count, sizeof *lives, longest_first, threads);
    threads->lives.count /= 2;
    threads->longest_forgotten_ns =
        MAX(threads->longest_forgotten_ns, length_of(threads, &lives[threads->lives.count]));
    table_deinit(&threads->places);
    for (size_t i = 0; i < threads->lives.count; i++)
        table_add(&threads->places, lives[i].key, TABLE_NUMBER(i + 1));
}

static struct thread_life *find_or_add(struct idle_threads *threads, uint64_t key)
{
    uint64_t place = table_get(&threads->places, key).number;
    if (place)
        return &threads->lives.items[place - 1];
    if (threads->lives.count == MOST_LIVES)
        forget_half(threads);
    struct thread_life life = {key, UINT64_MAX, .earlier_ns = threads->longest_forgotten_ns};
    array_push(&threads->lives, life);
    table_add(&threads->places, key, TABLE_NUMBER(threads->lives.count));
    return &array_last(&threads->lives);
}

/* Time with no stack may be that of many brief waits, or of running. */
static bool is_long_wait(const struct idle_threads *threads, const struct sample *sample)
{
    if (sample->depth && str_equal(sample->frames[0]->symbol, STR(NAME_UNSAMPLED)))
        return false;
    return sample->period >= SHORTEST_LONG_NS &&
           (is_off_cpu(sample) ||
            sample->period / PERIODS_IN_A_LONG_SAMPLE >= threads->clock_period_ns);
}

/* The kernel's frames count only if there are no others, as a wait that was read has none. */
static uint64_t hash_of_stack(const struct sample *sample)
{
    size_t depth = sample_own_depth(sample);
    size_t first = 0;
    while (first < depth && frame_code_kind(sample->frames[first]) == FRAME_KERNEL)
        first++;
    uint64_t hash = 0;
    for (size_t i = first < depth ? first : 0; i < depth; i++)
        hash = hash_continue(hash, sample->frames[i]->symbol.ptr, sample->frames[i]->symbol.len);
    return hash;
}

/* The majority vote of Boyer and Moore, with weights. */
static void vote(struct thread_life *life, uint64_t stack_hash, uint64_t weight_ns)
{
    if (stack_hash == life->stack_hash) {
        life->stack_ns += weight_ns;
        life->lead_ns += weight_ns;
    } else if (weight_ns > life->lead_ns) {
        life->stack_hash = stack_hash;
        life->stack_ns = weight_ns;
        life->lead_ns = weight_ns - life->lead_ns;
    } else {
        life->lead_ns -= weight_ns;
    }
}

void idle_threads_add(struct idle_threads *threads, const struct sample *sample)
{
    uint64_t start_ns = sample->time_ns - sample_length_ns(sample);
    threads->start_ns = threads->lives.count ? MIN(threads->start_ns, start_ns) : start_ns;
    threads->end_ns = MAX(threads->end_ns, sample->time_ns);
    threads->lacks_running_time |= is_off_cpu(sample);

    struct thread_life *life = find_or_add(threads, key_of(sample));
    life->start_ns = MIN(life->start_ns, start_ns);
    life->end_ns = MAX(life->end_ns, sample->time_ns);
    life->sampled_ns += sample->period;
    if (is_long_wait(threads, sample))
        vote(life, hash_of_stack(sample), sample->period);
}

static bool only_idled(const struct idle_threads *threads, const struct thread_life *life)
{
    uint64_t stream_ns = threads->end_ns - threads->start_ns;
    if (threads->lacks_running_time &&
        (double)(life->end_ns - life->start_ns) < LEAST_SHARE_IN_SIGHT * (double)stream_ns)
        return false;
    return life->stack_ns && life->stack_ns >= MIN(SHORTEST_IDLE_NS, stream_ns / 2) &&
           (double)life->stack_ns >= IDLE_SHARE * (double)length_of(threads, life);
}

bool idle_threads_has(const struct idle_threads *threads, const struct sample *sample)
{
    uint64_t place = table_get(&threads->places, key_of(sample)).number;
    return place && only_idled(threads, &threads->lives.items[place - 1]);
}

size_t idle_threads_count(const struct idle_threads *threads)
{
    size_t count = 0;
    array_each (life, &threads->lives)
        count += only_idled(threads, life);
    return count;
}

void idle_threads_clear(struct idle_threads *threads)
{
    array_deinit(&threads->lives);
    table_deinit(&threads->places);
    *threads = (struct idle_threads){.clock_period_ns = threads->clock_period_ns};
}
