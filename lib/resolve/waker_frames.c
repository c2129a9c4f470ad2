#include "resolve/waker_frames.h"

static bool is_entry_of_interrupt(struct str name)
{
    static const char *const prefixes[] = {"asm_sysvec_",
                                           "asm_common_interrupt",
                                           "asm_fred_entrypoint",
                                           "ret_from_intr",
                                           "el1h_64_irq",
                                           "el0t_64_irq",
                                           "el1_irq",
                                           "el0_irq",
                                           "apic_timer_interrupt"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (str_starts(name, str_from(prefixes[i])))
            return true;
    return false;
}

size_t waker_frames_of_interrupt(struct frame *const *frames, size_t count,
                                 enum waking_context context)
{
    if (context == WAKING_IN_THREAD)
        return SIZE_MAX;
    /* The kernel also runs a softirq as any interrupt ends. */
    bool is_interrupt = context == WAKING_IN_HARDIRQ;
    size_t depth = 0;
    while (depth < count && frame_code_kind(frames[depth]) == FRAME_KERNEL) {
        const struct frame *frame = frames[depth++];
        if (is_entry_of_interrupt(frame->symbol))
            return depth;
        is_interrupt |= !frame_is_named(frame) || str_find(frame->symbol, STR("irq_exit"));
    }
    return is_interrupt ? depth : SIZE_MAX;
}
