/* Prints a tracepoint's raw data by its format, as perf script does. */
#pragma once

#include "base/table.h"
#include "event/trace_format.h"
#include "event/tracepoints.h"

/* Zeroed is ready for use. */
struct trace_printer {
    struct table strings; /* the kernel's constant strings: address to char *, owned */
    tracepoint_symbol_fn *find_symbol;
    void *symbol_context;
    ARRAY(struct trace_value) values;
    struct buffer text;
};

/*
 * The result is valid until the next call. If the print format is not understood, or divides by
 * zero, it lists the fields by name.
 */
struct str trace_printer_print(struct trace_printer *printer, const struct trace_format *format,
                               struct str raw);
void trace_printer_deinit(struct trace_printer *printer);
