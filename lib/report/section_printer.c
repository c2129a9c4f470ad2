#include "report/section_printer.h"

#include "base/columns.h"
#include "base/text.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    GAP = 2,
    PERCENT_WIDTH = 8,
    SAMPLES_WIDTH = 12,
    BYTES_WIDTH = 8,
    WIDEST_RULE = 60,
    MOST_COLUMNS = SORT_KEYS + 4
};

static const char *const key_titles[SORT_KEYS] = {
    "Command", "    Pid:Command", "CPU", "Shared Object", "Symbol", "Source:Line"};

struct section_printer {
    const struct report *report;
    const struct section *section;
    struct section_style style;
    ARRAY(uint32_t) rows;
    struct column layout[MOST_COLUMNS + 1];
    struct columns columns;
};

static struct str cell_of(const struct section_printer *printer, const struct row *row,
                          enum sort_key key)
{
    return printer->report->elements.items[key < SORT_DSO ? row->thread : row->frame].cells[key];
}

static double overhead_of(const struct section_printer *printer, const struct row *row)
{
    return printer->style.graph.children ? row->total : row->self;
}

static int by_overhead(const void *left, const void *right, void *context)
{
    const struct section_printer *printer = context;
    const struct row *a = &printer->section->rows.items[*(const uint32_t *)left];
    const struct row *b = &printer->section->rows.items[*(const uint32_t *)right];
    int order = THREE_WAY(overhead_of(printer, b), overhead_of(printer, a));
    order = order ? order : THREE_WAY(a->depth, b->depth);
    for (size_t i = 0; !order && i < printer->report->order.count; i++)
        order = str_compare(cell_of(printer, a, printer->report->order.keys[i]),
                            cell_of(printer, b, printer->report->order.keys[i]));
    return order;
}

static void choose_rows(struct section_printer *printer)
{
    const struct section *section = printer->section;
    const struct section_style *style = &printer->style;
    for (uint32_t id = 0; id < section->rows.count; id++) {
        const struct row *row = &section->rows.items[id];
        bool hidden = report_hides(printer->report, &printer->report->elements.items[row->frame]);
        if (!hidden && overhead_of(printer, row) > 0 &&
            100 * overhead_of(printer, row) >= style->percent_limit * section->total)
            array_push(&printer->rows, id);
    }
    if (printer->rows.count)
        qsort_r(printer->rows.items, printer->rows.count, sizeof(uint32_t), by_overhead, printer);
    if (style->most_rows)
        printer->rows.count = MIN(printer->rows.count, style->most_rows);
}

static void choose_columns(struct section_printer *printer)
{
    struct column *next = printer->layout;
    if (printer->style.graph.children)
        *next++ = (struct column){"Children", GAP, PERCENT_WIDTH, ALIGN_RIGHT};
    *next++ = (struct column){printer->style.graph.children ? "Self" : "Overhead", GAP,
                              PERCENT_WIDTH, ALIGN_RIGHT};
    if (printer->section->counts_bytes)
        *next++ = (struct column){printer->style.is_faded ? "Recent" : "Bytes", GAP, BYTES_WIDTH,
                                  ALIGN_RIGHT};
    if (printer->style.show_samples)
        *next++ = (struct column){"Samples", GAP, SAMPLES_WIDTH, ALIGN_RIGHT};
    for (size_t i = 0; i < printer->report->order.count; i++, next++) {
        enum sort_key key = printer->report->order.keys[i];
        *next = (struct column){key_titles[key], GAP, strlen(key_titles[key])};
        array_each (id, &printer->rows)
            next->width =
                MAX(next->width,
                    text_columns(cell_of(printer, &printer->section->rows.items[*id], key)));
    }
}

static void print_heading(struct section_printer *printer)
{
    const struct section *section = printer->section;
    struct columns *columns = &printer->columns;
    if (!printer->report->is_folded)
        buffer_printf(columns->out, "# Samples: %" PRIu64 " of event '%.*s'\n", section->samples,
                      STR_ARG(section->event));
    buffer_printf(columns->out, "# Event count (approx.): %.0f", section->total);
    if (section->counts_bytes) {
        buffer_add_text(columns->out, " bytes, or ");
        weight_print_size(columns->out, weight_nearest(section->total));
    }
    buffer_add_text(columns->out, "\n#\n");
    columns_begin_comment(columns);
    columns_add_titles(columns);
    if (columns->separator)
        return;
    SCOPED_BUFFER(dots);
    buffer_fill(&dots, '.', WIDEST_RULE);
    columns_begin_comment(columns);
    for (const struct column *column = printer->layout; column->title; column++)
        columns_add_text(columns, str_head(buffer_str(&dots), column->width));
    columns_end_row(columns);
    buffer_add_text(columns->out, "#\n");
}

/* Scripts get the plain number. */
static void print_bytes(struct columns *columns, double bytes)
{
    SCOPED_BUFFER(text);
    if (columns->separator)
        weight_print(&text, weight_nearest(bytes), false);
    else
        weight_print_size(&text, weight_nearest(bytes));
    columns_add_text(columns, buffer_str(&text));
}

static void print_row(struct section_printer *printer, const struct row *row)
{
    struct columns *columns = &printer->columns;
    SCOPED_BUFFER(numbers);
    if (printer->style.graph.children)
        buffer_printf(&numbers, "%.2f%% ", 100 * row->total / printer->section->total);
    buffer_printf(&numbers, "%.2f%% ", 100 * row->self / printer->section->total);

    /* Here even a number may not hold the separator. */
    for (struct str rest = buffer_str(&numbers); rest.len;)
        columns_add_text(columns, str_take_until(&rest, ' '));
    if (printer->section->counts_bytes)
        print_bytes(columns, overhead_of(printer, row));
    if (printer->style.show_samples) {
        numbers.len = 0;
        buffer_printf(&numbers, "%" PRIu64, row->samples);
        columns_add_text(columns, buffer_str(&numbers));
    }
    for (size_t i = 0; i < printer->report->order.count; i++) {
        struct str cell = cell_of(printer, row, printer->report->order.keys[i]);
        columns_add_text(columns, columns->separator ? str_trim(cell) : cell);
    }
    columns_end_row(columns);
}

void section_print(const struct report *report, const struct section *section,
                   const struct section_style *style, struct writer *out)
{
    struct section_printer printer = {report, section, *style};
    printer.style.graph.children &= section->has_chains;
    choose_rows(&printer);
    choose_columns(&printer);
    printer.columns = (struct columns){&out->buffer, style->separator, printer.layout};
    print_heading(&printer);

    bool has_graphs = section->has_chains && style->graph.type != GRAPH_NONE;
    struct call_graphs *graphs =
        has_graphs ? call_graphs_create(report, section, &printer.style.graph) : NULL;
    array_each (id, &printer.rows) {
        print_row(&printer, &section->rows.items[*id]);
        if (graphs)
            call_graphs_print(graphs, *id, out);
        writer_drain(out);
    }
    call_graphs_destroy(graphs);
    array_deinit(&printer.rows);
}
