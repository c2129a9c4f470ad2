#include "report/section_printer.h"

#include "base/text.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    PERCENT_WIDTH = 8,
    SAMPLES_WIDTH = 12,
    WIDEST_RULE = 60,
    MOST_COLUMNS = SORT_KEYS + 3
};

static const char *const key_titles[SORT_KEYS] = {
    "Command", "    Pid:Command", "CPU", "Shared Object", "Symbol", "Source:Line"};

struct column {
    const char *title;
    size_t width;
    bool is_number;
};

struct section_printer {
    const struct report *report;
    const struct section *section;
    struct section_style style;
    ARRAY(uint32_t) rows;
    struct column columns[MOST_COLUMNS];
    size_t column_count;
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
    struct column *next = printer->columns;
    if (printer->style.graph.children)
        *next++ = (struct column){"Children", PERCENT_WIDTH, true};
    *next++ =
        (struct column){printer->style.graph.children ? "Self" : "Overhead", PERCENT_WIDTH, true};
    if (printer->style.show_samples)
        *next++ = (struct column){"Samples", SAMPLES_WIDTH, true};
    for (size_t i = 0; i < printer->report->order.count; i++, next++) {
        enum sort_key key = printer->report->order.keys[i];
        *next = (struct column){key_titles[key], strlen(key_titles[key])};
        array_each (id, &printer->rows)
            next->width =
                MAX(next->width,
                    text_columns(cell_of(printer, &printer->section->rows.items[*id], key)));
    }
    printer->column_count = (size_t)(next - printer->columns);
}

static void print_cell(const struct section_printer *printer, size_t index, struct str text,
                       struct buffer *out)
{
    const struct column *column = &printer->columns[index];
    const char *separator = printer->style.separator;
    bool is_last = index + 1 == printer->column_count;
    size_t padding = column->width - MIN(column->width, text_columns(text));
    if (separator) {
        text_add_cell(out, str_trim(text), separator);
    } else {
        buffer_fill(out, ' ', column->is_number ? padding : 0);
        buffer_add_str(out, text);
        buffer_fill(out, ' ', column->is_number || is_last ? 0 : padding);
    }
    buffer_add_text(out, is_last ? "\n" : separator ? separator : "  ");
}

static void print_heading(const struct section_printer *printer, struct buffer *out)
{
    const struct section *section = printer->section;
    if (!printer->report->is_folded)
        buffer_printf(out, "# Samples: %" PRIu64 " of event '%.*s'\n", section->samples,
                      STR_ARG(section->event));
    buffer_printf(out, "# Event count (approx.): %.0f\n#\n# ", section->total);
    for (size_t i = 0; i < printer->column_count; i++)
        print_cell(printer, i, str_from(printer->columns[i].title), out);
    if (printer->style.separator)
        return;
    SCOPED_BUFFER(dots);
    buffer_fill(&dots, '.', WIDEST_RULE);
    buffer_add_text(out, "# ");
    for (size_t i = 0; i < printer->column_count; i++)
        print_cell(printer, i, str_head(buffer_str(&dots), printer->columns[i].width), out);
    buffer_add_text(out, "#\n");
}

static void print_row(const struct section_printer *printer, const struct row *row,
                      struct buffer *out)
{
    SCOPED_BUFFER(numbers);
    if (printer->style.graph.children)
        buffer_printf(&numbers, "%.2f%% ", 100 * row->total / printer->section->total);
    buffer_printf(&numbers, "%.2f%% ", 100 * row->self / printer->section->total);
    if (printer->style.show_samples)
        buffer_printf(&numbers, "%" PRIu64 " ", row->samples);

    size_t column = 0;
    buffer_add_text(out, printer->style.separator ? "" : "  ");
    for (struct str rest = buffer_str(&numbers); rest.len;)
        print_cell(printer, column++, str_take_until(&rest, ' '), out);
    for (size_t i = 0; i < printer->report->order.count; i++)
        print_cell(printer, column++, cell_of(printer, row, printer->report->order.keys[i]), out);
}

void section_print(const struct report *report, const struct section *section,
                   const struct section_style *style, struct writer *out)
{
    struct section_printer printer = {report, section, *style};
    printer.style.graph.children &= section->has_chains;
    choose_rows(&printer);
    choose_columns(&printer);
    print_heading(&printer, &out->buffer);

    bool has_graphs = section->has_chains && style->graph.type != GRAPH_NONE;
    struct call_graphs *graphs =
        has_graphs ? call_graphs_create(report, section, &printer.style.graph) : NULL;
    array_each (id, &printer.rows) {
        print_row(&printer, &section->rows.items[*id], &out->buffer);
        if (graphs)
            call_graphs_print(graphs, *id, out);
        writer_drain(out);
    }
    call_graphs_destroy(graphs);
    array_deinit(&printer.rows);
}
