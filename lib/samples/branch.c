#include "samples/branch.h"

#include "base/memory.h"

#include <inttypes.h>

#define NOTE_START "# branch : "
#define GAP_START "instruction trace error type 1 time "
#define BEGIN_NAME "tr strt"
#define END_NAME "tr end"
#define TRANSACTION_MARK "(x)"
enum {
    FLAGS_WIDTH = 21
};

static const struct {
    const char *name;
    unsigned flags; /* beside BRANCH_TAKEN */
} kinds[] = {
    {"call", BRANCH_CALL},
    {"return", BRANCH_RETURN},
    {"jcc", BRANCH_CONDITIONAL},
    {"jmp", 0},
    {"int", BRANCH_CALL | BRANCH_INTERRUPT},
    {"iret", BRANCH_RETURN | BRANCH_INTERRUPT},
    {"syscall", BRANCH_CALL | BRANCH_SYSCALL},
    {"sysret", BRANCH_RETURN | BRANCH_SYSCALL},
    {"async", BRANCH_ASYNC},
    {"hw int", BRANCH_CALL | BRANCH_ASYNC | BRANCH_INTERRUPT},
    {"tx abrt", BRANCH_ABORT},
};

static void add_name(struct buffer *out, unsigned flags)
{
    const unsigned edges = BRANCH_TRACE_BEGIN | BRANCH_TRACE_END;
    unsigned kind = flags & ~(edges | BRANCH_TAKEN | BRANCH_IN_TRANSACTION);
    if (flags & edges) {
        buffer_add_text(out, flags & BRANCH_TRACE_BEGIN ? BEGIN_NAME : END_NAME);
        if (!kind)
            return;
        buffer_add_text(out, flags & BRANCH_TRACE_BEGIN ? " " : "  ");
    }
    for (size_t i = 0; flags && i < COUNT_OF(kinds); i++)
        if (kinds[i].flags == kind)
            buffer_add_text(out, kinds[i].name);
}

void branch_print_flags(struct buffer *out, unsigned flags)
{
    struct str mark = flags & BRANCH_IN_TRANSACTION ? STR(TRANSACTION_MARK) : STR("");
    buffer_add_text(out, "  ");
    size_t end = out->len + FLAGS_WIDTH;
    add_name(out, flags);
    buffer_fill(out, ' ', end - out->len - mark.len);
    buffer_add_str(out, mark);
    buffer_add_char(out, ' ');
}

static bool take_name(struct str *text, const char *name)
{
    struct str rest = *text;
    if (!str_take(&rest, str_from(name)) || (rest.len && !char_is_blank(rest.ptr[0])))
        return false;
    *text = str_trim_left(rest);
    return true;
}

unsigned branch_take_flags(struct str *text)
{
    *text = str_trim_left(*text);
    unsigned flags = take_name(text, BEGIN_NAME) ? BRANCH_TAKEN | BRANCH_TRACE_BEGIN
                     : take_name(text, END_NAME) ? BRANCH_TAKEN | BRANCH_TRACE_END
                                                 : 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (take_name(text, kinds[i].name)) {
            flags |= BRANCH_TAKEN | kinds[i].flags;
            break;
        }
    }
    if (flags && str_starts(*text, STR("(")) && str_find_char(str_take_word(text), 'x'))
        flags |= BRANCH_IN_TRANSACTION;
    return flags;
}

void branch_print_note(struct buffer *out, struct branch_note note)
{
    buffer_add_str(out, STR(NOTE_START));
    add_name(out, note.facts.flags);
    buffer_add_str(out, STR(" after "));
    buffer_add_decimal(out, note.facts.left_out, 0, ' ');
    if (note.extra_ns) {
        buffer_add_str(out, STR(", +"));
        buffer_add_decimal(out, note.extra_ns, 0, ' ');
        buffer_add_str(out, STR(" ns"));
    }
    buffer_add_char(out, '\n');
}

bool branch_parse_note(struct str line, struct branch_note *note)
{
    struct branch_note read = {0};
    if (!str_take(&line, STR(NOTE_START)) || !(read.facts.flags = branch_take_flags(&line)) ||
        !str_take(&line, STR("after ")) || !str_take_decimal(&line, &read.facts.left_out))
        return false;
    if (str_take(&line, STR(", +")) &&
        !(str_take_decimal(&line, &read.extra_ns) && read.extra_ns < NS_PER_US))
        return false;
    *note = read;
    return true;
}

static const char *const gap_messages[GAP_CAUSES] = {
    [GAP_BAD_PACKET] = "Bad packet",
    [GAP_NO_CODE] = "Failed to get instruction",
    [GAP_MISMATCH] = "Trace doesn't match instruction",
    [GAP_OVERFLOW] = "Overflow packet",
    [GAP_LOST] = "Lost trace data",
    [GAP_OTHER] = "Unknown error!",
    [GAP_ENDLESS_LOOP] = "Never-ending loop",
};

void gap_print(struct buffer *out, const struct trace_gap *gap)
{
    buffer_printf(out, "%s " GAP_START "%" PRIu64, gap->is_comment ? "#" : "",
                  gap->time_ns / NS_PER_S);
    if (gap->time_ns)
        buffer_printf(out, ".%09" PRIu64, gap->time_ns % NS_PER_S);
    buffer_printf(out, " cpu %d pid %d tid %d ip %#" PRIx64 " code %d: %s\n", gap->cpu, gap->pid,
                  gap->tid, gap->address, gap->cause, gap_messages[gap->cause]);
}

static bool take_id(struct str *text, struct str label, int32_t *id)
{
    uint64_t value = UINT64_MAX;
    bool ok = str_take(text, label) &&
              (str_take(text, STR("-1")) || (str_take_decimal(text, &value) && value <= INT32_MAX));
    *id = (int32_t)value;
    return ok;
}

bool gap_parse(struct str line, struct trace_gap *gap)
{
    int32_t code;
    *gap = (struct trace_gap){.is_comment = str_take(&line, STR("# "))};
    if (!str_take(&line, STR(GAP_START)) || !str_take_seconds(&line, &gap->time_ns) ||
        !take_id(&line, STR(" cpu "), &gap->cpu) || !take_id(&line, STR(" pid "), &gap->pid) ||
        !take_id(&line, STR(" tid "), &gap->tid) || !str_take(&line, STR(" ip ")))
        return false;
    str_take(&line, STR("0x"));
    if (!str_take_hex(&line, &gap->address) || !take_id(&line, STR(" code "), &code))
        return false;
    bool is_known = code >= 0 && code < GAP_CAUSES && gap_messages[code];
    gap->cause = is_known ? (enum gap_cause)code : GAP_OTHER;
    return true;
}
