#include "event/tracepoints.h"

#include "base/cursor.h"
#include "event/guard.h"

#include <limits.h>
#include <traceevent/event-parse.h>

/* The furthest that a field's 16-bit offset and length can reach. */
#define RAW_REACH (128 * KIB)

struct tracepoints {
    struct tep_handle *tep;
    struct trace_seq text;
    struct tep_record record;
    char *padded; /* RAW_REACH zeros, but for the record in hand */
    tracepoint_symbol_fn *find_symbol;
    void *symbol_context;
};

struct tracepoints *tracepoints_create(void)
{
    struct tracepoints *tracepoints = memory_new(struct tracepoints);
    tracepoints->tep = tep_alloc();
    if (!tracepoints->tep)
        out_of_memory();
    guard_install();
    tep_set_loglevel(TEP_LOG_NONE);
    trace_seq_init(&tracepoints->text);
    tracepoints->padded = memory_zeroed(RAW_REACH + 1, 1);
    return tracepoints;
}

void tracepoints_destroy(struct tracepoints *tracepoints)
{
    if (!tracepoints)
        return;
    trace_seq_destroy(&tracepoints->text);
    tep_free(tracepoints->tep);
    free(tracepoints->padded);
    free(tracepoints);
}

static struct str take_sized(struct cursor *cursor)
{
    return cursor_bytes(cursor, cursor_u64(cursor));
}

struct format_job {
    struct tep_handle *tep;
    const char *system;
    struct str text;
};

/* A print format that it cannot parse is no failure: the fields are then listed by name. */
static void parse_format(void *context)
{
    const struct format_job *job = context;
    tep_parse_event(job->tep, job->text.ptr, job->text.len, job->system);
}

static void add_formats(struct tracepoints *tracepoints, struct cursor *cursor, struct str system)
{
    SCOPED_BUFFER(name);
    buffer_add_str(&name, system);
    for (uint32_t count = cursor_u32(cursor); count > 0 && !cursor->overrun; count--) {
        struct format_job job = {tracepoints->tep, buffer_cstr(&name), take_sized(cursor)};
        if (job.text.len && !guard_call(parse_format, &job))
            cursor->overrun = true;
    }
}

/*
 * The kernel's constant strings, which records refer to by address:
 *
 *     0xffffffff827ea606 : "Start context switch"
 */
static void add_strings(struct tracepoints *tracepoints, struct str lines)
{
    SCOPED_BUFFER(quoted);
    while (lines.len) {
        struct str line = str_take_until(&lines, '\n');
        uint64_t address;
        if (!str_take(&line, STR("0x")) || !str_take_hex(&line, &address) ||
            !str_take(&line, STR(" : \"")) || !str_drop(&line, STR("\"")) ||
            str_find_char(line, '\0'))
            continue;
        /* libtraceevent looks for a final \n to remove, even before the start of a short string. */
        str_drop(&line, STR("\\n"));
        quoted.len = 0;
        buffer_printf(&quoted, "\"%.*s\\n\"", STR_ARG(line));
        tep_register_print_string(tracepoints->tep, buffer_cstr(&quoted), address);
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
    tep_set_long_size(tracepoints->tep, sizes.long_size == sizeof(uint32_t) ? 4 : 8);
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

static char *resolve_symbol(void *context, unsigned long long *address, char **module)
{
    struct tracepoints *tracepoints = context;
    uint64_t start = *address;
    const char *name = tracepoints->find_symbol(tracepoints->symbol_context, &start);
    *address = start;
    *module = NULL;
    return (char *)name;
}

void tracepoints_set_symbols(struct tracepoints *tracepoints, tracepoint_symbol_fn *find,
                             void *context)
{
    tracepoints->find_symbol = find;
    tracepoints->symbol_context = context;
    tep_set_function_resolver(tracepoints->tep, resolve_symbol, tracepoints);
}

static struct tep_event *find_format(struct tracepoints *tracepoints, uint64_t id)
{
    return id <= INT_MAX ? tep_find_event(tracepoints->tep, (int)id) : NULL;
}

bool tracepoints_add_name(struct tracepoints *tracepoints, uint64_t id, struct buffer *out)
{
    const struct tep_event *format = find_format(tracepoints, id);
    if (format)
        buffer_printf(out, "%s:%s", format->system, format->name);
    return format != NULL;
}

static void print_record(void *context)
{
    struct tracepoints *tracepoints = context;
    tep_print_event(tracepoints->tep, &tracepoints->text, &tracepoints->record, "%s",
                    TEP_PRINT_INFO);
}

struct str tracepoints_render(struct tracepoints *tracepoints, uint64_t id, struct str raw)
{
    uint16_t type = (uint16_t)id;
    if (!find_format(tracepoints, id) || raw.len < sizeof type)
        return STR("");
    /* libtraceevent trusts the offsets inside a record, so give it one that they cannot leave. */
    memcpy(tracepoints->padded, raw.ptr, raw.len);
    memcpy(tracepoints->padded, &type, sizeof type);
    tracepoints->record = (struct tep_record){.data = tracepoints->padded, .size = (int)raw.len};
    trace_seq_reset(&tracepoints->text);
    bool printed = guard_call(print_record, tracepoints);
    memset(tracepoints->padded, 0, raw.len);
    if (!printed)
        return STR("[FAILED TO PARSE]");

    struct str text = {tracepoints->text.buffer, tracepoints->text.len};
    str_drop(&text, STR("\n"));
    return text;
}
