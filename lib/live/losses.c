#include "live/losses.h"

static struct ring_losses *ring_of(struct loss_ledger *ledger, int cpu)
{
    array_extend_zeroed(&ledger->by_cpu, (size_t)cpu + 1);
    return &ledger->by_cpu.items[cpu];
}

uint64_t loss_ledger_add_count(struct loss_ledger *ledger, int cpu, uint64_t lost)
{
    struct ring_losses *ring = ring_of(ledger, cpu);
    uint64_t news = lost > ring->passed_on ? lost - ring->passed_on : 0;
    ring->passed_on += news;
    ledger->losses.overflowed += news;
    return news;
}

uint64_t loss_ledger_add_record(struct loss_ledger *ledger, int cpu, uint64_t lost)
{
    struct ring_losses *ring = ring_of(ledger, cpu);
    ring->in_records += lost;
    return loss_ledger_add_count(ledger, cpu, ring->in_records);
}

uint64_t loss_ledger_settle(struct loss_ledger *ledger, uint64_t lost)
{
    uint64_t news = lost > ledger->losses.overflowed ? lost - ledger->losses.overflowed : 0;
    ledger->losses.not_taken += news;
    return news;
}

void loss_ledger_deinit(struct loss_ledger *ledger)
{
    array_deinit(&ledger->by_cpu);
}
