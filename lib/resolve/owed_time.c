#include "resolve/owed_time.h"

#include <math.h>
#include <sys/param.h>

struct wait_class *owed_time_class(struct owed_time *owed, uint64_t length_ns, bool is_preempted)
{
    unsigned bits = 64 - (unsigned)__builtin_clzll(length_ns | 1);
    array_each (class, &owed->classes)
        if (class->bits == bits && class->is_preempted == is_preempted)
            return class;
    array_push(&owed->classes, (struct wait_class){bits, is_preempted});
    return &array_last(&owed->classes);
}

uint64_t owed_time_blocked_ns(const struct owed_time *owed)
{
    uint64_t sum_ns = 0;
    array_each (class, &owed->classes)
        sum_ns += class->is_preempted ? 0 : class->owed_ns;
    return sum_ns;
}

static bool has_user_part(const struct chain *full, const struct chain *user)
{
    size_t skipped = chain_kernel_depth(full);
    if (!skipped || full->locations.count != skipped + user->locations.count)
        return false;
    for (size_t i = 0; i < user->locations.count; i++) {
        const struct location *a = &full->locations.items[skipped + i];
        const struct location *b = &user->locations.items[i];
        if (a->object != b->object || a->offset != b->offset)
            return false;
    }
    return full->end == user->end && full->interpreted == user->interpreted;
}

const struct chain *owed_time_find_fuller(const struct owed_time *owed, const struct chain *chain)
{
    array_each (class, &owed->classes)
        if (!class->is_preempted && has_user_part(&class->last.chain, chain))
            return &class->last.chain;
    return NULL;
}

void owed_time_deinit(struct owed_time *owed)
{
    array_each (class, &owed->classes)
        kept_chain_deinit(&class->last);
    array_deinit(&owed->classes);
}

void wait_class_owe(struct wait_class *class, uint64_t owed_ns, uint64_t time_ns)
{
    if (!class->owed_ns)
        class->owed_since_ns = time_ns;
    class->owed_ns += owed_ns;
}

static uint64_t part_of(uint64_t whole, double share)
{
    return MIN((uint64_t)ceil((double)whole * share), whole);
}

uint64_t wait_class_pay(struct wait_class *class, uint64_t length_ns, bool was_found_waiting)
{
    uint64_t paid_ns = was_found_waiting
                           ? class->owed_ns
                           : part_of(class->owed_ns, ldexp((double)length_ns, -(int)class->bits));
    class->owed_ns -= paid_ns;
    return paid_ns;
}

uint64_t owed_time_pay_running(struct owed_time *owed, uint64_t most_ns)
{
    uint64_t running_ns = MIN(owed->running_ns, most_ns);
    uint64_t preempted_ns =
        running_ns == owed->running_ns
            ? owed->preempted_ns
            : part_of(owed->preempted_ns, (double)running_ns / (double)owed->running_ns);
    owed->running_ns -= running_ns;
    owed->preempted_ns -= preempted_ns;
    return running_ns + preempted_ns;
}
