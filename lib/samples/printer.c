#include "samples/printer.h"

#include "base/text.h"
#include "samples/srcline.h"

enum {
    COMM_WIDTH = 16,
    ID_WIDTH = 5,
    CPU_WIDTH = 3,
    SECONDS_WIDTH = 5,
    PERIOD_WIDTH = 10,
    ADDRESS_WIDTH = 16,
};

/* In the order of the bits of enum field. */
static const char *const field_names[] = {"comm",   "pid",   "tid",     "cpu",   "time",
                                          "period", "event", "trace",   "ip",    "sym",
                                          "symoff", "dso",   "srcline", "flags", "addr"};

static unsigned find_field(struct str name)
{
    for (size_t i = 0; i < COUNT_OF(field_names); i++)
        if (str_equal(name, str_from(field_names[i])))
            return 1U << i;
    return 0;
}

void sample_print_field_names(struct buffer *out, unsigned fields)
{
    size_t start = out->len;
    for (size_t i = 0; i < COUNT_OF(field_names); i++)
        if (fields >> i & 1)
            buffer_printf(out, "%s%s", out->len > start ? ", " : "", field_names[i]);
}

static bool fail_unknown_field(struct str name, struct error *error)
{
    SCOPED_BUFFER(known);
    sample_print_field_names(&known, ~0U);
    return fail(error, "unknown field '%.*s'; the fields are %s", STR_ARG(name),
                buffer_cstr(&known));
}

bool sample_style_parse_fields(struct sample_style *style, struct str list, struct error *error)
{
    do {
        struct str name = str_trim(str_take_until(&list, ','));
        unsigned *set = &style->only;
        if (str_take(&name, STR("+")))
            set = &style->added;
        else if (str_take(&name, STR("-")))
            set = &style->removed;
        unsigned field = find_field(name);
        if (!field)
            return fail_unknown_field(name, error);
        *set |= field;
    } while (list.len);
    /* A frame's line starts with its address. */
    style->only |= style->only & FIELDS_OF_FRAME ? FIELD_IP : 0;
    return true;
}

unsigned sample_style_asks_for(const struct sample_style *style, unsigned fields)
{
    return (style->only | style->added) & ~style->removed & fields;
}

void sample_print_time(struct buffer *out, uint64_t time_ns, bool nanoseconds)
{
    buffer_add_decimal(out, time_ns / NS_PER_S, SECONDS_WIDTH, ' ');
    buffer_add_char(out, '.');
    if (nanoseconds)
        buffer_add_decimal(out, time_ns % NS_PER_S, 9, '0');
    else
        buffer_add_decimal(out, time_ns % NS_PER_S / NS_PER_US, 6, '0');
}

static void print_id(struct buffer *out, int32_t id, size_t width)
{
    if (id < 0)
        buffer_add_aligned(out, STR("-1"), width);
    else
        buffer_add_decimal(out, (uint64_t)id, width, ' ');
}

static void print_thread(struct buffer *out, const struct sample *sample, unsigned fields)
{
    print_id(out, fields & FIELD_PID ? sample->pid : sample->tid, ID_WIDTH);
    if (fields & FIELD_PID && fields & FIELD_TID) {
        buffer_add_char(out, '/');
        size_t column_end = out->len + ID_WIDTH;
        print_id(out, sample->tid, 0);
        if (out->len < column_end)
            buffer_fill(out, ' ', column_end - out->len);
    }
    buffer_add_char(out, ' ');
}

static void print_header(struct buffer *out, const struct sample *sample,
                         const struct sample_style *style, unsigned fields)
{
    if (fields & FIELD_COMM) {
        if (!(sample->has_chain && fields & FIELD_IP) && sample->comm.len < COMM_WIDTH)
            buffer_fill(out, ' ', COMM_WIDTH - sample->comm.len);
        text_add_printable(out, sample->comm);
        buffer_add_char(out, ' ');
    }
    if (fields & (FIELD_PID | FIELD_TID))
        print_thread(out, sample, fields);
    if (fields & FIELD_CPU) {
        buffer_add_char(out, '[');
        buffer_add_decimal(out, sample->cpu, CPU_WIDTH, '0');
        buffer_add_str(out, STR("] "));
    }
    if (fields & FIELD_TIME) {
        sample_print_time(out, sample->time_ns, style->nanoseconds || sample->time_is_precise);
        buffer_add_str(out, STR(": "));
    }
    if (fields & FIELD_PERIOD) {
        buffer_add_decimal(out, sample->period, PERIOD_WIDTH, ' ');
        buffer_add_char(out, ' ');
    }
    if (fields & FIELD_EVENT) {
        if (sample->event.len < style->event_width)
            buffer_fill(out, ' ', style->event_width - sample->event.len);
        text_add_printable(out, sample->event);
        buffer_add_str(out, STR(": "));
    }
    if (fields & FIELD_FLAGS)
        branch_print_flags(out, sample->branch.flags);
    if (fields & FIELD_ADDR && !sample->target)
        buffer_add_hex(out, sample->target_address, ADDRESS_WIDTH);
    if (fields & FIELD_TRACE)
        text_add_printable(out, sample->trace);
}

static void print_place(struct buffer *out, const struct frame *frame, unsigned fields)
{
    buffer_add_hex(out, frame->address, ADDRESS_WIDTH);
    if (fields & FIELD_SYM && frame->symbol.len) {
        buffer_add_char(out, ' ');
        text_add_printable(out, frame->symbol);
        if (fields & FIELD_SYMOFF && frame->has_offset) {
            buffer_add_str(out, STR("+0x"));
            buffer_add_hex(out, frame->offset, 0);
        }
    }
    /* Without that object, a waker's frames would be read back as callers. */
    if ((fields & FIELD_DSO || frame->kind == FRAME_WAKER) && frame->object.len) {
        buffer_add_str(out, STR(" ("));
        text_add_printable(out, frame->object);
        buffer_add_char(out, ')');
    }
}

static void end_frame(struct buffer *out, const struct frame *frame, unsigned fields)
{
    if (fields & FIELD_SRCLINE && frame->srcline.len) {
        buffer_add_str(out, STR("\n  "));
        srcline_add_printable(out, frame->srcline);
    }
    if (frame->kind == FRAME_INLINED)
        buffer_add_str(out, STR(" (inlined)"));
    buffer_add_char(out, '\n');
}

/* All that follows the tab or space before a frame, with the final newline. */
static void print_frame(struct buffer *out, const struct frame *frame, unsigned fields)
{
    print_place(out, frame, fields);
    end_frame(out, frame, fields);
}

struct printed_frame {
    size_t len;
    char text[];
};

static void print_chain_frame(struct buffer *out, struct frame *frame,
                              const struct sample_style *style, unsigned fields)
{
    const struct printed_frame *known = frame->memo.pointer;
    if (known) {
        buffer_add(out, known->text, known->len);
        return;
    }
    size_t start = out->len;
    buffer_add_char(out, '\t');
    print_frame(out, frame, fields);
    if (!frame->memo_arena || style->leaves_no_memos)
        return;

    size_t len = out->len - start;
    struct printed_frame *printed = arena_alloc(frame->memo_arena, sizeof *printed + len);
    printed->len = len;
    memcpy(printed->text, out->bytes + start, len);
    frame->memo.pointer = printed;
}

/* The limit is for each stack: the thread's own, and its waker's. */
static void print_chain(struct buffer *out, const struct sample *sample,
                        const struct sample_style *style, unsigned fields)
{
    size_t limit = style->max_stack ? style->max_stack : SIZE_MAX;
    size_t printed = 0;
    buffer_add_char(out, '\n');
    for (size_t i = 0; i < sample->depth; i++) {
        struct frame *frame = sample->frames[i];
        if (frame->kind == FRAME_INLINED && style->no_inline)
            continue;
        if (frame->kind == FRAME_WAKER) {
            print_chain_frame(out, frame, style, fields);
            printed = 0;
        } else if (printed < limit) {
            print_chain_frame(out, frame, style, fields);
            printed += frame->kind != FRAME_INLINED;
        } else if (printed++ == limit) {
            buffer_add_char(out, '\t');
            print_frame(out, &TRUNCATION_FRAME, fields);
        }
    }
    buffer_add_char(out, '\n');
}

static void print_one_line(struct buffer *out, const struct sample *sample, unsigned fields)
{
    struct frame place = {0};
    if (fields & FIELD_IP && sample->depth) {
        /* One line has room for the host function only, but the source line is the innermost. */
        place = *sample->frames[sample->depth - 1];
        place.srcline = sample->frames[0]->srcline;
        buffer_add_char(out, ' ');
        print_place(out, &place, fields);
    }
    if (fields & FIELD_ADDR && sample->target) {
        buffer_add_str(out, STR(" => "));
        print_place(out, sample->target, fields);
    }
    end_frame(out, &place, fields);
}

/* A list of fields asks for those and no more. */
static void print_any_note(struct buffer *out, const struct sample *sample,
                           const struct sample_style *style, unsigned fields)
{
    bool is_instruction = sample->fields & FIELD_ADDR && !sample->target;
    if (!sample->branch.flags || is_instruction || style->only || style->no_branch_notes)
        return;
    bool is_precise = style->nanoseconds || sample->time_is_precise;
    struct branch_note note = {sample->branch, is_precise ? 0 : sample->time_ns % NS_PER_US};
    if (note.facts.left_out || note.extra_ns || !(fields & FIELD_FLAGS))
        branch_print_note(out, note);
}

void sample_print(struct buffer *out, const struct sample *sample, const struct sample_style *style)
{
    unsigned fields = style->only ? style->only : sample->usual_fields;
    fields = (fields | style->added) & ~style->removed & sample->fields;

    print_any_note(out, sample, style, fields);
    print_header(out, sample, style, fields);
    if (fields & FIELD_IP && sample->has_chain)
        print_chain(out, sample, style, fields);
    else
        print_one_line(out, sample, fields);
}
