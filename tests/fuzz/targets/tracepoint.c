/* A tracepoint's format, a NUL, and a record to print by it. */
#include "../fuzz.h"

#include "event/trace_printer.h"

static void fuzz(struct str bytes, uint64_t *choices)
{
    struct str text = str_take_until(&bytes, '\0');
    struct trace_format *format =
        trace_format_create(text, choose(choices) ? sizeof(uint32_t) : sizeof(uint64_t));
    if (!format)
        return;
    struct trace_printer printer = {0};
    SCOPED_BUFFER(first);
    buffer_add_str(&first, trace_printer_print(&printer, format, bytes));
    trace_printer_print(&printer, format, str_head(bytes, bytes.len / 2));
    CHECK(str_equal(trace_printer_print(&printer, format, bytes), buffer_str(&first)));
    trace_printer_deinit(&printer);
    trace_format_destroy(format);
}
