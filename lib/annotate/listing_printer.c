#include "annotate/listing_printer.h"

#include "base/columns.h"
#include "base/text.h"
#include "samples/srcline.h"

#include <inttypes.h>
#include <sys/param.h>

enum {
    CONTEXT = 3, /* lines or instructions, on each side of one that is shown */
    GAP = 2,
    SHARE_WIDTH = 8,
    WIDEST_PLACE = 32,
    TAB_WIDTH = 8,
    MOST_COLUMNS = 6
};

struct printer {
    const struct listing *listing;
    const struct listing_style *style;
    struct source_files *sources;
    uint64_t built_ns;
    struct writer *out;
    struct column layout[MOST_COLUMNS + 1];
    struct columns columns;
    struct buffer place, text; /* of the row in hand */
};

static double share_of(const struct printer *printer, double weight)
{
    return 100 * weight / listing_style_weigh(printer->style, printer->listing->cost);
}

static bool reaches_limit(const struct printer *printer, struct cost cost)
{
    return share_of(printer, listing_style_weigh(printer->style, cost)) >=
           printer->style->percent_limit;
}

static void add_printable_cell(struct printer *printer, struct buffer *text)
{
    SCOPED_BUFFER(printable);
    text_add_printable(&printable, buffer_str(text));
    columns_add_text(&printer->columns, buffer_str(&printable));
    text->len = 0;
}

/* Prints the place and text in hand. `kind` is for scripts. With no `cost`, there is no share. */
static void print_row(struct printer *printer, const char *kind, const struct cost *cost)
{
    const struct listing_style *style = printer->style;
    struct buffer *out = &printer->out->buffer;
    SCOPED_BUFFER(numbers);
    if (cost && style->children)
        buffer_printf(&numbers, "%.2f ", share_of(printer, cost->total));
    if (cost)
        buffer_printf(&numbers, "%.2f %" PRIu64, share_of(printer, cost->self), cost->samples);
    struct str rest = buffer_str(&numbers);
    for (int left = 1 + style->children + style->show_samples; left; left--)
        columns_add_text(&printer->columns, str_take_until(&rest, ' '));
    if (style->separator)
        columns_add_text(&printer->columns, str_from(kind));
    add_printable_cell(printer, &printer->place);
    add_printable_cell(printer, &printer->text);
    if (!style->separator)
        out->len = str_trim_right(buffer_str(out)).len;
    columns_end_row(&printer->columns);
    writer_drain(printer->out);
}

/* Stands for what was left out, and has its share if that is anything. */
static void print_gap(struct printer *printer, struct cost cost)
{
    bool has_share = listing_style_weigh(printer->style, cost) > 0;
    if (printer->style->separator)
        return;
    buffer_add_text(&printer->place, "...");
    print_row(printer, NULL, has_share ? &cost : NULL);
}

static void add_place(struct buffer *out, const struct listing_style *style,
                      struct position position)
{
    struct str file = style->separator ? position.file : str_basename(position.file);
    if (position.line)
        buffer_printf(out, "%.*s:%" PRIu64, STR_ARG(file), position.line);
    else
        buffer_add_text(out, SRCLINE_UNKNOWN);
}

static void add_without_tabs(struct buffer *out, struct str line)
{
    for (size_t column = 0; line.len;) {
        size_t start = out->len;
        text_add_printable(out, str_take_until(&line, '\t'));
        column += text_columns(str_skip(buffer_str(out), start));
        size_t spaces = line.len ? TAB_WIDTH - column % TAB_WIDTH : 0;
        buffer_fill(out, ' ', spaces);
        column += spaces;
    }
}

/* Empty if it cannot be had. */
static struct str source_at(struct printer *printer, struct position position)
{
    struct str text = STR("");
    source_files_line(printer->sources, position, printer->built_ns, &text);
    return text;
}

static void print_own_line(struct printer *printer, struct position position,
                           const struct cost *cost)
{
    add_place(&printer->place, printer->style, position);
    add_without_tabs(&printer->text, source_at(printer, position));
    print_row(printer, "line", cost);
}

static void print_inlined_line(struct printer *printer, const struct origin *origin,
                               const struct cost *cost)
{
    buffer_add_text(&printer->place, printer->style->separator ? "" : "  ");
    add_place(&printer->place, printer->style, origin->in_callee);
    buffer_add_text(&printer->text, "[inlined ");
    name_add_plain(&printer->text, origin->callee);
    buffer_add_char(&printer->text, ']');
    struct str source = str_trim(source_at(printer, origin->in_callee));
    buffer_add_text(&printer->text, source.len ? " " : "");
    add_without_tabs(&printer->text, source);
    print_row(printer, "inlined", cost);
}

/* The entries of `lines` that are of one line of the function itself. */
struct own_line {
    const struct listed_line *first, *end;
    struct position position;
    struct cost cost;
};

static struct own_line own_line_from(const struct listing *listing, const struct listed_line *first)
{
    const struct listed_line *last = &array_last(&listing->lines);
    struct own_line own = {first, first, first->origin.own};
    for (; own.end <= last && position_compare(own.end->origin.own, own.position) == 0; own.end++)
        cost_add(&own.cost, own.end->cost);
    return own;
}

static void print_with_inlined_lines(struct printer *printer, const struct own_line *own)
{
    print_own_line(printer, own->position, &own->cost);
    for (const struct listed_line *line = own->first; line < own->end; line++)
        if (line->origin.callee.len && listing_style_weigh(printer->style, line->cost) > 0 &&
            reaches_limit(printer, line->cost))
            print_inlined_line(printer, &line->origin, &line->cost);
}

void listing_print_comment(struct writer *out, const char *format, ...)
{
    SCOPED_BUFFER(text);
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    buffer_add_text(&out->buffer, "# ");
    text_add_printable(&out->buffer, buffer_str(&text));
    buffer_add_char(&out->buffer, '\n');
}

/* The lines of one file that have code, in order. */
typedef ARRAY(struct own_line) own_lines;

/* Prints the lines from `from` to `to`, and moves `*next` past those of them that have code. */
static void print_stretch(struct printer *printer, const own_lines *lines, size_t *next,
                          struct position from, uint64_t to)
{
    struct str text;
    for (struct position at = from; at.line - from.line <= to - from.line; at.line++) {
        if (*next < lines->count && lines->items[*next].position.line == at.line)
            print_with_inlined_lines(printer, &lines->items[(*next)++]);
        else if (!printer->style->separator &&
                 source_files_line(printer->sources, at, printer->built_ns, &text))
            print_own_line(printer, at, NULL);
    }
}

/* Moves `*next` past the lines up to that one, and returns their cost. */
static struct cost skip_lines(const own_lines *lines, size_t *next, uint64_t last)
{
    struct cost cost = {0};
    for (; *next < lines->count && lines->items[*next].position.line <= last; ++*next)
        cost_add(&cost, lines->items[*next].cost);
    return cost;
}

static void print_file(struct printer *printer, const own_lines *lines)
{
    struct str file = lines->items[0].position.file;
    uint64_t done = 0, last = array_last(lines).position.line;
    /* With instructions, the function is known to end there. */
    uint64_t reach = printer->listing->instructions.count ? last : UINT64_MAX;
    size_t next = 0;
    if (!printer->style->separator)
        listing_print_comment(printer->out, "%.*s", STR_ARG(file));
    array_each (own, lines) {
        uint64_t line = own->position.line;
        uint64_t from = line - MIN(line - 1, CONTEXT), to = line + MIN(reach - line, CONTEXT);
        if (!reaches_limit(printer, own->cost) || to <= done)
            continue;
        size_t first_skipped = next;
        struct cost skipped = skip_lines(lines, &next, from - 1);
        if (next > first_skipped || (done && from - 1 > done))
            print_gap(printer, skipped);
        print_stretch(printer, lines, &next, (struct position){file, MAX(from, done + 1)}, to);
        done = to;
    }
    if (next < lines->count)
        print_gap(printer, skip_lines(lines, &next, last));
}

static void print_source(struct printer *printer)
{
    const struct listing *listing = printer->listing;
    const struct listed_line *end = listing->lines.items + listing->lines.count;
    own_lines in_file = {0};
    for (const struct listed_line *next = listing->lines.items; next < end;) {
        struct own_line own = own_line_from(listing, next);
        next = own.end;
        if (!own.position.line) {
            if (listing_style_weigh(printer->style, own.cost) > 0)
                print_with_inlined_lines(printer, &own);
            continue;
        }
        array_push(&in_file, own);
        if (next == end || !str_equal(next->origin.own.file, own.position.file)) {
            print_file(printer, &in_file);
            in_file.count = 0;
        }
    }
    array_deinit(&in_file);
}

/* Says where the next instructions come from, as far as that differs from `last`, or NULL. */
static void print_origin(struct printer *printer, const struct origin *origin,
                         const struct origin *last)
{
    if (printer->style->separator || (last && origin_compare(origin, last) == 0))
        return;
    if (!last || !origin->callee.len || position_compare(origin->own, last->own)) {
        add_place(&printer->place, printer->style, origin->own);
        add_without_tabs(&printer->text, str_trim(source_at(printer, origin->own)));
        print_row(printer, NULL, NULL);
    }
    if (origin->callee.len)
        print_inlined_line(printer, origin, NULL);
}

static bool is_instruction_shown(const struct printer *printer, size_t index)
{
    const struct listing *listing = printer->listing;
    size_t context = printer->style->separator ? 0 : CONTEXT;
    size_t last = MIN(index + context, listing->instructions.count - 1);
    for (size_t i = index - MIN(index, context); i <= last; i++)
        if (reaches_limit(printer, listing->instructions.items[i].cost))
            return true;
    return false;
}

static void print_instruction(struct printer *printer, const struct listed_instruction *instruction)
{
    bool is_aligned = !printer->style->separator;
    buffer_printf(&printer->place, "%s%" PRIx64, is_aligned ? "    " : "", instruction->address);
    buffer_add_text(&printer->text, is_aligned ? "    " : "");
    buffer_add_str(&printer->text, instruction->text);
    print_row(printer, "instruction", &instruction->cost);
}

static void print_instructions(struct printer *printer)
{
    const struct listing *listing = printer->listing;
    const struct listed_instruction *all = listing->instructions.items;
    const struct origin *last = NULL;
    bool has_origins = false, has_skipped = false;
    struct cost skipped = {0};
    array_each (instruction, &listing->instructions)
        has_origins |= instruction->origin.own.line != 0;
    for (size_t i = 0; i < listing->instructions.count; i++) {
        if (!is_instruction_shown(printer, i)) {
            cost_add(&skipped, all[i].cost);
            has_skipped = true;
            continue;
        }
        if (has_skipped || all[i].follows_gap) {
            print_gap(printer, skipped);
            skipped = (struct cost){0};
            has_skipped = false;
            last = NULL;
        }
        if (has_origins)
            print_origin(printer, &all[i].origin, last);
        last = &all[i].origin;
        print_instruction(printer, &all[i]);
    }
    if (has_skipped)
        print_gap(printer, skipped);
}

static size_t widest_place(const struct printer *printer)
{
    size_t widest = strlen("    00000000");
    SCOPED_BUFFER(place);
    array_each (line, &printer->listing->lines) {
        place.len = 0;
        add_place(&place, printer->style, line->origin.own);
        widest = MAX(widest, place.len);
        place.len = 0;
        add_place(&place, printer->style, line->origin.in_callee);
        widest = MAX(widest, place.len + strlen("  "));
    }
    return MIN(widest, WIDEST_PLACE);
}

static void print_titles(struct printer *printer, const char *place, const char *text)
{
    const struct listing_style *style = printer->style;
    struct column *next = printer->layout;
    if (style->children)
        *next++ = (struct column){"Children", GAP, SHARE_WIDTH, ALIGN_RIGHT};
    *next++ = (struct column){"Self", GAP, SHARE_WIDTH, ALIGN_RIGHT};
    if (style->show_samples)
        *next++ = (struct column){"Samples", GAP, SHARE_WIDTH, ALIGN_RIGHT};
    if (style->separator)
        *next++ = (struct column){"Kind"};
    *next++ = (struct column){place, GAP, widest_place(printer)};
    *next = (struct column){text, GAP};
    buffer_add_text(&printer->out->buffer, "#\n");
    columns_begin_comment(&printer->columns);
    columns_add_titles(&printer->columns);
}

void listing_print(const struct listing *listing, const struct listing_style *style,
                   struct source_files *sources, uint64_t built_ns, struct writer *out)
{
    struct printer printer = {listing, style, sources, built_ns, out};
    printer.columns = (struct columns){&out->buffer, style->separator, printer.layout};
    if (style->separator)
        print_titles(&printer, "Place", "Text");
    if (listing_has_lines(listing)) {
        if (!style->separator)
            print_titles(&printer, "Line", "Source");
        print_source(&printer);
    }
    if (listing->instructions.count) {
        if (!style->separator)
            print_titles(&printer, "Address", "Instruction");
        print_instructions(&printer);
    }
    buffer_deinit(&printer.place);
    buffer_deinit(&printer.text);
}
