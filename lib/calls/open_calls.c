#include "calls/open_calls.h"

void open_calls_pass_time(struct pairing *pairing, struct traced_thread *thread, uint64_t now_ns)
{
    if (now_ns == thread->last_ns)
        return;
    if (thread->open.count && pairing->observer->elapsed)
        pairing->observer->elapsed(pairing->observer, thread, &array_last(&thread->open),
                                   now_ns - thread->last_ns);
    thread->last_ns = now_ns;
}

void open_calls_push(struct pairing *pairing, struct traced_thread *thread, struct call call,
                     const struct sample *sample)
{
    call.entry_ns = thread->last_ns;
    call.cpu = sample->fields & FIELD_CPU ? sample->cpu : UINT32_MAX;
    call.losses_before = pairing->losses;
    array_push(&thread->open, call);
    if (pairing->observer->opened)
        pairing->observer->opened(pairing->observer, thread, &array_last(&thread->open));
}

void open_calls_close_to(struct pairing *pairing, struct traced_thread *thread, size_t depth,
                         unsigned flaws)
{
    for (; thread->open.count > depth; thread->open.count--) {
        struct call *call = &array_last(&thread->open);
        call->exit_ns = thread->last_ns;
        if (call->match == MATCH_BRANCH)
            call->branches = thread->trace.branches - call->trace.branches_before;
        call->flaws |= flaws | (call->losses_before == pairing->losses ? 0U : CALL_SPANS_LOSS);
        pairing->calls++;
        pairing->without_entry += (call->flaws & CALL_NO_ENTRY) != 0;
        pairing->without_exit += (call->flaws & CALL_NO_EXIT) != 0;
        pairing->spanning_loss += call->flaws == CALL_SPANS_LOSS;
        if (pairing->observer->closed)
            pairing->observer->closed(pairing->observer, thread, call);
    }
}
