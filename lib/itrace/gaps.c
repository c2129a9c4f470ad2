#include "itrace/gaps.h"

#include "base/text.h"

#include <inttypes.h>

static void describe_missing_code(struct buffer *out, const struct object *object)
{
    if (!object || (object->kind != OBJECT_FILE && object->kind != OBJECT_VDSO)) {
        buffer_add_text(out, "code ran that no known file holds, such as a JIT's");
        return;
    }
    text_add_printable(out, str_from(object->path));
    if (object->state == OBJECT_OPEN)
        buffer_add_text(out, " has an instruction that libipt does not know");
    else if (object->kind == OBJECT_VDSO)
        buffer_add_text(out, " is that of another kernel; decode it where it was recorded");
    else
        buffer_printf(out, " %s; give --symfs a folder with the file that ran",
                      object->state == OBJECT_MISMATCHED ? "has changed" : "cannot be read");
}

void gaps_add(struct gaps *gaps, enum gap_cause cause, const struct object *object)
{
    SCOPED_BUFFER(text);
    if (cause == GAP_NO_CODE)
        describe_missing_code(&text, object);
    else if (cause == GAP_OVERFLOW)
        buffer_add_text(&text, "the processor's own buffer overflowed");
    else if (cause == GAP_LOST)
        buffer_add_text(&text, "trace data was lost while recording");
    else if (cause == GAP_BAD_PACKET)
        buffer_add_text(&text, "a packet is damaged, or of a kind that libipt does not know");
    else
        buffer_add_text(&text, "the trace does not fit the code, or returns from a call in a gap");
    uint32_t id = intern(&gaps->causes, buffer_str(&text));
    array_extend_zeroed(&gaps->counts, (size_t)id + 1);
    gaps->counts.items[id]++;
}

void gaps_report(const struct gaps *gaps, const char *name, const struct notices *notices)
{
    for (uint32_t id = 0; id < gaps->counts.count; id++)
        notice(notices, "%s: %" PRIu64 " gap%s in the trace: %s", name, gaps->counts.items[id],
               text_plural(gaps->counts.items[id]), interner_text(&gaps->causes, id).ptr);
}

void gaps_deinit(struct gaps *gaps)
{
    interner_deinit(&gaps->causes);
    array_deinit(&gaps->counts);
}
