/* The memory that --heap shares with the profiled processes: for each slot, its state and bytes. */
#include "../fuzz.h"

#include "base/cursor.h"
#include "heap/collector.h"
#include "process/kernel_clock.h"

#include <sys/param.h>

enum {
    SLOTS = 4,
    STACK_SIZE = 64,
    CLAIMS = 16
};

static void fill_slots(struct heap_handover *handover, struct str bytes)
{
    struct cursor cursor = cursor_over(bytes);
    for (size_t i = 0; i < SLOTS && cursor.rest.len; i++) {
        handover->header->states[i] = cursor_u32(&cursor);
        size_t size = MIN(cursor.rest.len, sizeof(struct heap_message) + STACK_SIZE);
        if (size)
            cursor_copy(&cursor, heap_slot(handover->header, &handover->settings, i), size);
    }
}

static void check_sample(const struct record_sample *sample, struct heap_handover *handover)
{
    _Atomic uint64_t *claims = heap_claims(handover->header, &handover->settings);
    CHECK(sample->period >= handover->settings.interval && sample->period <= INT64_MAX);
    CHECK(sample->stack.len <= STACK_SIZE);
    CHECK(!sample->claim.word == !handover->settings.claim_count);
    if (sample->claim.word)
        CHECK(sample->claim.word >= claims && sample->claim.word < claims + CLAIMS &&
              !block_claim_holds(sample->claim));
}

static void fuzz(struct str bytes, uint64_t *choices)
{
    struct heap_handover handover = {{{.interval = UINT64_C(1) << choose_below(choices, 31),
                                       .slot_count = SLOTS,
                                       .stack_size = STACK_SIZE,
                                       .claim_count = choose(choices) ? CLAIMS : 0}}};
    size_t size = heap_shared_size(&handover.settings);
    handover.header = memset(aligned_alloc(HEAP_CACHE_LINE, size), 0, size);
    fill_slots(&handover, bytes);

    struct error error;
    struct event event = {0};
    uint64_t latest_ns = kernel_clock_now_ns();
    struct collector *collector =
        collector_start(&(struct collector_options){&handover, &event, .wake_fd = -1}, &error);
    CHECK(collector);
    for (struct message *message; (message = collector_take(collector, kernel_clock_now_ns()));) {
        CHECK(message->kind < HEAP_MESSAGE_KINDS && message->record.pid > 0);
        CHECK(message->record.time_ns >= latest_ns);
        latest_ns = message->record.time_ns;
        if (message->kind == HEAP_SAMPLE)
            check_sample(&message->record.sample, &handover);
        message_destroy(message);
    }
    collector_destroy(collector);
    free(handover.header);
}
