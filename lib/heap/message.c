#include "heap/message.h"

#include "process/live_registers.h"
#include "samples/event_name.h"

#include <math.h>

/* "heap", as a software event that no kernel has. */
#define CONFIG_OF_HEAP 0x68656170
/* No address space has room for more. */
#define LARGEST_BLOCK (UINT64_C(1) << 56)

void heap_event_add(struct event_list *events, bool seeks_leaks, uint64_t interval)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = CONFIG_OF_HEAP,
                                   .sample_period = interval,
                                   .sample_type = PERF_SAMPLE_PERIOD,
                                   .exclude_kernel = true};
    struct event *event =
        event_list_add(events, &attr, seeks_leaks ? STR(EVENT_LEAKS) : STR(EVENT_HEAP));
    event->own_period = event->unsupported = true;
}

uint64_t heap_register_mask(void)
{
#if defined(__aarch64__)
    const uint64_t others = UINT64_C(1) << PERF_REG_ARM64_X29 | UINT64_C(1) << PERF_REG_ARM64_LR;
#else
    const uint64_t others = UINT64_C(1) << PERF_REG_X86_BP;
#endif
    return others | UINT64_C(1) << PERF_SP | UINT64_C(1) << PERF_PC;
}

/* The size over the chance that it had of being sampled. An interval of 1 leaves none to chance. */
static uint64_t weight_of(uint64_t size, uint64_t interval)
{
    return interval == 1
               ? size
               : (uint64_t)llround((double)size / -expm1(-(double)size / (double)interval));
}

static bool is_sound_sample(const struct heap_message *head, const union heap_settings *settings)
{
    return head->size && head->size <= LARGEST_BLOCK &&
           head->stack_copied <= settings->stack_size && head->stack_copied <= head->stack_depth &&
           (!settings->claim_count ||
            (head->claim_index < settings->claim_count && head->claim_key > HEAP_CLAIM_IN_DOUBT));
}

struct message *message_read(struct heap_header *header, const union heap_settings *settings,
                             size_t index, const struct event *event)
{
    const struct heap_message *slot = heap_slot(header, settings, index);
    const struct heap_message head = *(const volatile struct heap_message *)slot;
    bool is_sample = head.kind == HEAP_SAMPLE;
    if (head.kind >= HEAP_MESSAGE_KINDS || head.pid <= 0 || head.tid <= 0 ||
        (is_sample && !is_sound_sample(&head, settings)))
        return NULL;
    size_t stack_size = is_sample ? head.stack_copied : 0;
    struct message *message = memory_resize(NULL, 1, sizeof *message + stack_size);
    *message = (struct message){head.kind,
                                {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, event, head.pid,
                                 head.tid, (uint16_t)head.cpu, head.time_ns},
                                head.registers,
                                head.stack_depth};
    if (!is_sample)
        return message;
    memcpy(message->stack, slot + 1, stack_size);
    struct record_sample *sample = &message->record.sample;
    sample->ip = head.registers.pc;
    sample->period = weight_of(head.size, settings->interval);
    sample->register_abi = PERF_SAMPLE_REGS_ABI_64;
    sample->registers = (struct str){(const char *)&message->registers, sizeof message->registers};
    sample->stack = (struct str){message->stack, stack_size};
    if (settings->claim_count)
        sample->claim =
            (struct block_claim){heap_claims(header, settings) + head.claim_index, head.claim_key};
    return message;
}

void message_destroy(struct message *message)
{
    if (!message)
        return;
    buffer_deinit(&message->held_stack);
    buffer_deinit(&message->frames);
    free(message);
}

size_t message_size(const struct message *message)
{
    return sizeof *message + message->record.sample.stack.len + message->held_stack.capacity +
           message->frames.capacity;
}
