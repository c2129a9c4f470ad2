#include "event/tracepoints.h"

#include "base/cursor.h"
#include "event/trace_printer.h"

#include <limits.h>

struct tracepoint {
    char *system;
    struct trace_format *format;
};

struct tracepoints {
    struct table by_id; /* to struct tracepoint */
    struct trace_printer printer;
    unsigned long_size;
};

struct tracepoints *tracepoints_create(void)
{
    return memory_new(struct tracepoints);
}

void tracepoints_destroy(struct tracepoints *tracepoints)
{
    if (!tracepoints)
        return;
    table_each (slot, &tracepoints->by_id) {
        struct tracepoint *tracepoint = slot->value.pointer;
        trace_format_destroy(tracepoint->format);
        free(tracepoint->system);
        free(tracepoint);
    }
    table_deinit(&tracepoints->by_id);
    trace_printer_deinit(&tracepoints->printer);
    free(tracepoints);
}

static const struct tracepoint *find_tracepoint(const struct tracepoints *tracepoints, uint64_t id)
{
    return table_get(&tracepoints->by_id, id).pointer;
}

static struct str take_sized(struct cursor *cursor)
{
    return cursor_bytes(cursor, cursor_u64(cursor));
}

static void add_format(struct tracepoints *tracepoints, struct str system, struct str text)
{
    struct trace_format *format = trace_format_create(text, tracepoints->long_size);
    if (!format || find_tracepoint(tracepoints, format->id)) {
        trace_format_destroy(format);
        return;
    }
    struct tracepoint *tracepoint = memory_new(struct tracepoint);
    *tracepoint = (struct tracepoint){str_dup(str_head(system, NAME_MAX)), format};
    table_put(&tracepoints->by_id, format->id, TABLE_POINTER(tracepoint));
}

static void add_formats(struct tracepoints *tracepoints, struct cursor *cursor, struct str system)
{
    for (uint32_t count = cursor_u32(cursor); count > 0 && !cursor->overrun; count--)
        add_format(tracepoints, system, take_sized(cursor));
}

/*
 * The kernel's constant strings, which records refer to by address:
 *
 *     0xffffffff827ea606 : "Start context switch"
 */
static void add_strings(struct tracepoints *tracepoints, struct str lines)
{
    struct table *strings = &tracepoints->printer.strings;
    while (lines.len) {
        struct str line = str_take_until(&lines, '\n');
        uint64_t address;
        if (!str_take(&line, STR("0x")) || !str_take_hex(&line, &address) ||
            !str_take(&line, STR(" : \"")) || !str_drop(&line, STR("\"")) ||
            str_find_char(line, '\0'))
            continue;
        str_drop(&line, STR("\\n"));
        if (!table_get(strings, address).pointer)
            table_put(strings, address, TABLE_POINTER(str_dup(line)));
    }
}

bool tracepoints_add_data(struct tracepoints *tracepoints, struct str data)
{
    struct cursor cursor = cursor_over(data);
    if (!str_take(&cursor.rest, STR("\x17\x08\x44tracing")))
        return false;
    cursor_string(&cursor); /* version */
    struct {
        uint8_t is_big_endian, long_size;
    } sizes;
    cursor_copy(&cursor, &sizes, sizeof sizes);
    tracepoints->long_size =
        sizes.long_size == sizeof(uint32_t) ? sizeof(uint32_t) : sizeof(uint64_t);
    cursor_u32(&cursor); /* page size */
    for (int i = 0; i < 2; i++) {
        cursor_string(&cursor); /* header_page and header_event describe ftrace's own buffers */
        take_sized(&cursor);
    }
    add_formats(tracepoints, &cursor, STR("ftrace"));
    for (uint32_t systems = cursor_u32(&cursor); systems > 0 && !cursor.overrun; systems--)
        add_formats(tracepoints, &cursor, cursor_string(&cursor));

    cursor_bytes(&cursor, cursor_u32(&cursor)); /* kallsyms */
    add_strings(tracepoints, cursor_bytes(&cursor, cursor_u32(&cursor)));
    return !cursor.overrun;
}

void tracepoints_set_symbols(struct tracepoints *tracepoints, tracepoint_symbol_fn *find,
                             void *context)
{
    tracepoints->printer.find_symbol = find;
    tracepoints->printer.symbol_context = context;
}

bool tracepoints_add_name(struct tracepoints *tracepoints, uint64_t id, struct buffer *out)
{
    const struct tracepoint *tracepoint = find_tracepoint(tracepoints, id);
    if (tracepoint)
        buffer_printf(out, "%s:%.*s", tracepoint->system, STR_ARG(tracepoint->format->name));
    return tracepoint != NULL;
}

const struct trace_field *tracepoints_find_field(const struct tracepoints *tracepoints, uint64_t id,
                                                 struct str name)
{
    const struct tracepoint *tracepoint = find_tracepoint(tracepoints, id);
    return tracepoint ? trace_fields_find(&tracepoint->format->fields, name) : NULL;
}

struct str tracepoints_render(struct tracepoints *tracepoints, uint64_t id, struct str raw)
{
    const struct tracepoint *tracepoint = find_tracepoint(tracepoints, id);
    if (!tracepoint || raw.len < sizeof(uint16_t))
        return STR("");
    struct str text = trace_printer_print(&tracepoints->printer, tracepoint->format, raw);
    str_drop(&text, STR("\n"));
    return text;
}
