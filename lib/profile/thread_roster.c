#include "profile/thread_roster.h"

#include <limits.h>

#define DISMISSED_BITS (UINT64_C(1) << 25)

void thread_roster_init(struct thread_roster *roster)
{
    *roster = (struct thread_roster){0};
    array_push(&roster->entries, (struct roster_entry){.thread.name = STR(TIMELINE_OTHER_THREADS)});
}

void thread_roster_deinit(struct thread_roster *roster)
{
    array_each (entry, &roster->entries)
        buffer_deinit(&entry->name);
    array_deinit(&roster->entries);
    table_deinit(&roster->numbers);
    free(roster->dismissed);
}

static uint64_t key_of(const struct timeline_thread *thread, uint64_t serial)
{
    uint32_t pid = thread->has_pid ? (uint32_t)thread->pid : 0;
    if (thread->has_tid)
        return table_key_of_pair(pid, (uint32_t)thread->tid);
    if (thread->name.len)
        return hash_continue(pid, thread->name.ptr, thread->name.len);
    return hash_continue(pid, &serial, sizeof serial);
}

static uint64_t dismissed_bit(uint64_t key)
{
    return hash_continue(0, &key, sizeof key) % DISMISSED_BITS;
}

static bool was_dismissed(const struct thread_roster *roster, uint64_t key)
{
    uint64_t bit = dismissed_bit(key);
    return roster->dismissed && roster->dismissed[bit / CHAR_BIT] >> bit % CHAR_BIT & 1;
}

static void dismiss(struct thread_roster *roster, struct roster_entry *entry)
{
    if (!roster->dismissed)
        roster->dismissed = memory_zeroed(DISMISSED_BITS / CHAR_BIT, 1);
    uint64_t bit = dismissed_bit(entry->key);
    roster->dismissed[bit / CHAR_BIT] |= (uint8_t)(1 << bit % CHAR_BIT);
    buffer_deinit(&entry->name);
}

static bool stands_for_others(const struct timeline_thread *thread)
{
    return !thread->has_pid && !thread->has_tid &&
           str_equal(thread->name, STR(TIMELINE_OTHER_THREADS));
}

uint32_t thread_roster_number(struct thread_roster *roster, const struct timeline_thread *thread,
                              uint64_t serial)
{
    uint64_t key = key_of(thread, serial);
    uint32_t number = (uint32_t)table_get(&roster->numbers, key).number;
    if (!number) {
        if (stands_for_others(thread) || was_dismissed(roster, key))
            return ROSTER_OTHERS;
        number = (uint32_t)roster->entries.count;
        table_put(&roster->numbers, key, TABLE_NUMBER(number));
        array_push(&roster->entries, (struct roster_entry){key, *thread});
        array_last(&roster->entries).thread.name = STR("");
    }
    struct roster_entry *entry = &roster->entries.items[number];
    if (thread->name.len && !str_equal(thread->name, entry->thread.name)) {
        entry->name.len = 0;
        buffer_add_str(&entry->name, thread->name);
        entry->thread.name = buffer_str(&entry->name);
    }
    return number;
}

static int compare_busier_first(const void *left, const void *right, void *context)
{
    const uint64_t *weights = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return weights[a] != weights[b] ? THREE_WAY(weights[b], weights[a]) : THREE_WAY(a, b);
}

/* For each number, its place among the threads, the busiest being 0. The caller frees them. */
static uint32_t *rank_threads(uint32_t count, const uint64_t *weights)
{
    uint32_t *order = memory_zeroed(count, sizeof *order);
    uint32_t *ranks = memory_zeroed(count, sizeof *ranks);
    for (uint32_t number = 1; number < count; number++)
        order[number - 1] = number;
    qsort_r(order, count - 1, sizeof *order, compare_busier_first, (void *)weights);
    for (uint32_t rank = 0; rank + 1 < count; rank++)
        ranks[order[rank]] = rank;
    free(order);
    return ranks;
}

uint32_t *thread_roster_thin(struct thread_roster *roster, const uint64_t *weights, size_t busiest,
                             size_t newest)
{
    uint32_t count = (uint32_t)roster->entries.count;
    uint32_t *ranks = rank_threads(count, weights);
    uint32_t *new_numbers = memory_zeroed(count, sizeof *new_numbers);
    uint32_t kept = 1;
    table_deinit(&roster->numbers);
    for (uint32_t number = 1; number < count; number++) {
        struct roster_entry *entry = &roster->entries.items[number];
        if (ranks[number] < busiest || count - number <= newest) {
            table_put(&roster->numbers, entry->key, TABLE_NUMBER(kept));
            roster->entries.items[kept] = *entry;
            new_numbers[number] = kept++;
        } else {
            dismiss(roster, entry);
        }
    }
    roster->entries.count = kept;
    free(ranks);
    return new_numbers;
}
