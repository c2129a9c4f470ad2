#include "report/table.h"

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

struct listing {
    const struct profile *profile;
    const struct section *section;
    struct table_style style;
    ARRAY(uint32_t) rows;
    struct column columns[MOST_COLUMNS];
    size_t column_count;
};

static struct str cell_of(const struct listing *listing, const struct row *row, enum sort_key key)
{
    return listing->profile->places.items[key < SORT_DSO ? row->task : row->frame].cells[key];
}

static double overhead_of(const struct listing *listing, const struct row *row)
{
    return listing->style.graph.children ? row->total : row->self;
}

static int by_overhead(const void *left, const void *right, void *context)
{
    const struct listing *listing = context;
    const struct row *a = &listing->section->rows.items[*(const uint32_t *)left];
    const struct row *b = &listing->section->rows.items[*(const uint32_t *)right];
    int order = THREE_WAY(overhead_of(listing, b), overhead_of(listing, a));
    order = order ? order : THREE_WAY(a->depth, b->depth);
    for (size_t i = 0; !order && i < listing->profile->order.count; i++)
        order = str_compare(cell_of(listing, a, listing->profile->order.keys[i]),
                            cell_of(listing, b, listing->profile->order.keys[i]));
    return order;
}

static void choose_rows(struct listing *listing)
{
    const struct section *section = listing->section;
    const struct table_style *style = &listing->style;
    for (uint32_t id = 0; id < section->rows.count; id++) {
        const struct row *row = &section->rows.items[id];
        bool hidden = profile_hides(listing->profile, &listing->profile->places.items[row->frame]);
        if (!hidden && overhead_of(listing, row) > 0 &&
            100 * overhead_of(listing, row) >= style->percent_limit * section->total)
            array_push(&listing->rows, id);
    }
    if (listing->rows.count)
        qsort_r(listing->rows.items, listing->rows.count, sizeof(uint32_t), by_overhead, listing);
    if (style->most_rows)
        listing->rows.count = MIN(listing->rows.count, style->most_rows);
}

static void choose_columns(struct listing *listing)
{
    struct column *next = listing->columns;
    if (listing->style.graph.children)
        *next++ = (struct column){"Children", PERCENT_WIDTH, true};
    *next++ =
        (struct column){listing->style.graph.children ? "Self" : "Overhead", PERCENT_WIDTH, true};
    if (listing->style.show_samples)
        *next++ = (struct column){"Samples", SAMPLES_WIDTH, true};
    for (size_t i = 0; i < listing->profile->order.count; i++, next++) {
        enum sort_key key = listing->profile->order.keys[i];
        *next = (struct column){key_titles[key], strlen(key_titles[key])};
        array_each (id, &listing->rows)
            next->width =
                MAX(next->width,
                    text_columns(cell_of(listing, &listing->section->rows.items[*id], key)));
    }
    listing->column_count = (size_t)(next - listing->columns);
}

static void print_cell(const struct listing *listing, size_t index, struct str text,
                       struct buffer *out)
{
    const struct column *column = &listing->columns[index];
    const char *separator = listing->style.separator;
    bool is_last = index + 1 == listing->column_count;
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

static void print_heading(const struct listing *listing, struct buffer *out)
{
    const struct section *section = listing->section;
    if (!listing->profile->is_folded)
        buffer_printf(out, "# Samples: %" PRIu64 " of event '%.*s'\n", section->samples,
                      STR_ARG(section->event));
    buffer_printf(out, "# Event count (approx.): %.0f\n#\n# ", section->total);
    for (size_t i = 0; i < listing->column_count; i++)
        print_cell(listing, i, str_from(listing->columns[i].title), out);
    if (listing->style.separator)
        return;
    SCOPED_BUFFER(dots);
    buffer_fill(&dots, '.', WIDEST_RULE);
    buffer_add_text(out, "# ");
    for (size_t i = 0; i < listing->column_count; i++)
        print_cell(listing, i, str_head(buffer_str(&dots), listing->columns[i].width), out);
    buffer_add_text(out, "#\n");
}

static void print_row(const struct listing *listing, const struct row *row, struct buffer *out)
{
    SCOPED_BUFFER(numbers);
    if (listing->style.graph.children)
        buffer_printf(&numbers, "%.2f%% ", 100 * row->total / listing->section->total);
    buffer_printf(&numbers, "%.2f%% ", 100 * row->self / listing->section->total);
    if (listing->style.show_samples)
        buffer_printf(&numbers, "%" PRIu64 " ", row->samples);

    size_t column = 0;
    buffer_add_text(out, listing->style.separator ? "" : "  ");
    for (struct str rest = buffer_str(&numbers); rest.len;)
        print_cell(listing, column++, str_take_until(&rest, ' '), out);
    for (size_t i = 0; i < listing->profile->order.count; i++)
        print_cell(listing, column++, cell_of(listing, row, listing->profile->order.keys[i]), out);
}

void report_print_table(const struct profile *profile, const struct section *section,
                        const struct table_style *style, struct writer *out)
{
    struct listing listing = {profile, section, *style};
    listing.style.graph.children &= section->has_chains;
    choose_rows(&listing);
    choose_columns(&listing);
    print_heading(&listing, &out->buffer);

    bool has_graphs = section->has_chains && style->graph.type != GRAPH_NONE;
    struct call_graphs *graphs =
        has_graphs ? call_graphs_create(profile, section, &listing.style.graph) : NULL;
    array_each (id, &listing.rows) {
        print_row(&listing, &section->rows.items[*id], &out->buffer);
        if (graphs)
            call_graphs_print(graphs, *id, out);
        writer_drain(out);
    }
    call_graphs_destroy(graphs);
    array_deinit(&listing.rows);
}
