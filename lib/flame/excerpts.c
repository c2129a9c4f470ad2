#include "flame/excerpts.h"

#include "base/file.h"
#include "base/text.h"
#include "flame/label.h"

#include <errno.h>
#include <sys/param.h>

#define LARGEST_FILE_MIB 16
#define MOST_TEXT_MIB 2
enum {
    CONTEXT_LINES = 3,
    MOST_COLUMNS = 240,
    TAB_COLUMNS = 8,
};

struct source_line {
    uint32_t file, number;
    struct str text;
    bool is_chosen;
};

/* A place with its context. It has no lines if its file has a problem. */
struct excerpt {
    weight_t weight;
    size_t first, end; /* in `lines` */
};

struct sources {
    const struct graph *graph;
    const struct tree_places *places;
    ARRAY(struct source_line) lines; /* all that are near a place, by file and number */
    struct excerpt *excerpts;        /* by index in `places` */
    const char **problems;           /* by file; NULL if it has none */
    struct arena arena;
};

/* A stack counts once for a line, however often it passes through it. */
static void weigh_places(struct sources *sources)
{
    const struct tree_rows *rows = sources->graph->rows;
    size_t *counted_in = memory_zeroed(rows->places.all.count + 1, sizeof *counted_in);
    for (size_t row = 1; row <= rows->all.count; row++) {
        struct tree_route route = tree_rows_route(rows, &rows->all.items[row - 1]);
        for (size_t i = 0; i < route.count; i++) {
            uint32_t place = route.places[i];
            if (place != TREE_NO_PLACE && counted_in[place] != row)
                sources->excerpts[place - 1].weight += rows->all.items[row - 1].weight;
            counted_in[place] = row;
        }
    }
    free(counted_in);
}

/* Bytes that are not printable are still spelt \xNN in a path. */
static int open_source(struct str path)
{
    const size_t escape_len = strlen("\\xNN");
    SCOPED_BUFFER(bytes);
    while (path.len) {
        struct str digits = str_head(path, escape_len);
        uint64_t code;
        bool is_escape = digits.len == escape_len && str_take(&digits, STR("\\x")) &&
                         str_take_hex(&digits, &code) && !digits.len;
        buffer_add_char(&bytes, (char)(is_escape ? (char)code : path.ptr[0]));
        path = str_skip(path, is_escape ? escape_len : 1);
    }
    errno = ENOENT;
    return str_find_char(buffer_str(&bytes), '\0') ? -1 : file_open_regular(buffer_cstr(&bytes));
}

/* Returns the problem, or NULL. */
static const char *read_source(struct str path, uint64_t recorded_ns, struct buffer *text)
{
    struct file_stamp stamp;
    SCOPED_FD fd = open_source(path);
    if (!file_stamp_read(fd, &stamp))
        return errno == EINVAL ? "Not a regular file" : strerror(errno);
    if (stamp.size > LARGEST_FILE_MIB * MIB)
        return "Too large for a source file";
    if (recorded_ns && stamp.modified_ns > recorded_ns)
        return "Modified since the recording";
    return file_read_up_to(fd, stamp.size, text) ? NULL : strerror(errno);
}

static struct str tidy_line(struct sources *sources, const struct xml *xml, struct str bytes)
{
    /* Enough that the cut is never in what is shown. */
    const size_t most_bytes = (size_t)8 * MOST_COLUMNS;
    SCOPED_BUFFER(whole);
    SCOPED_BUFFER(shown);
    for (bytes = str_head(str_trim_right(bytes), most_bytes); bytes.len;) {
        xml_decode(xml, &whole, str_take_until(&bytes, '\t'));
        size_t columns = text_columns(buffer_str(&whole));
        if (bytes.len)
            buffer_fill(&whole, ' ', TAB_COLUMNS - columns % TAB_COLUMNS);
        if (columns > MOST_COLUMNS)
            break;
    }
    label_add_start(&shown, buffer_str(&whole), MOST_COLUMNS);
    return arena_copy(&sources->arena, buffer_str(&shown));
}

/* Takes the lines near places `first` to before `end`, which are all those of one file. */
static const char *take_lines(struct sources *sources, size_t first, size_t end, struct str text)
{
    const struct xml utf8 = {0};
    const struct xml *xml = str_take(&text, BYTE_ORDER_MARK) ? &utf8 : &sources->graph->xml;
    uint32_t taken = 0;
    for (size_t i = first; i < end; i++) {
        struct tree_place place = sources->places->all.items[i];
        uint32_t from = place.line > CONTEXT_LINES ? place.line - CONTEXT_LINES : 1;
        while (text.len && taken < (uint64_t)place.line + CONTEXT_LINES) {
            struct str line = str_take_until(&text, '\n');
            if (++taken >= from)
                array_push(&sources->lines,
                           (struct source_line){place.file, taken, tidy_line(sources, xml, line)});
        }
        if (taken < place.line)
            return "Shorter than the file that was recorded";
        sources->excerpts[i].end = sources->lines.count;
        sources->excerpts[i].first = sources->lines.count - (taken + 1 - from);
    }
    return NULL;
}

static void read_files(struct sources *sources)
{
    const struct tree_places *places = sources->places;
    SCOPED_BUFFER(text);
    for (size_t first = 0, end = 0; first < places->all.count; first = end) {
        uint32_t file = places->all.items[first].file;
        while (end < places->all.count && places->all.items[end].file == file)
            end++;
        text.len = 0;
        const char *problem =
            read_source(interner_text(&places->files, file), sources->graph->recorded_ns, &text);
        problem = problem ? problem : take_lines(sources, first, end, buffer_str(&text));
        sources->problems[file] = problem;
        for (size_t i = first; problem && i < end; i++)
            sources->excerpts[i].first = sources->excerpts[i].end = 0;
    }
}

/* The example is the file with the heaviest line, which is the one that will be missed. */
static void report_problems(const struct sources *sources)
{
    const struct tree_places *places = sources->places;
    size_t count = 0;
    for (uint32_t file = 0; file < interner_count(&places->files); file++)
        count += sources->problems[file] != NULL;
    uint32_t example = 0;
    weight_t heaviest = 0;
    for (size_t i = 0; i < places->all.count; i++) {
        if (sources->problems[places->all.items[i].file] &&
            sources->excerpts[i].weight > heaviest) {
            heaviest = sources->excerpts[i].weight;
            example = places->all.items[i].file;
        }
    }
    SCOPED_BUFFER(path);
    text_add_printable(&path, interner_text(&places->files, example));
    if (count)
        notice(sources->graph->options->notices, "no text from %zu of %u source files%s %s: %s",
               count, interner_count(&places->files), count > 1 ? ", such as" : ":",
               buffer_cstr(&path), sources->problems[example]);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct excerpt *a = left, *b = right;
    return a->weight != b->weight ? THREE_WAY(b->weight, a->weight) : THREE_WAY(a->first, b->first);
}

/* This leaves the excerpts in another order. */
static void choose_lines(struct sources *sources)
{
    if (!sources->lines.count)
        return;
    size_t count = sources->places->all.count, size = 0, left_out = 0;
    qsort(sources->excerpts, count, sizeof *sources->excerpts, heaviest_first);
    for (const struct excerpt *excerpt = sources->excerpts; count--; excerpt++) {
        bool has_room = size < MOST_TEXT_MIB * MIB, is_missed = false;
        for (size_t i = excerpt->first; i < excerpt->end; i++) {
            struct source_line *line = &sources->lines.items[i];
            size += has_room && !line->is_chosen ? line->text.len + 1 : 0;
            line->is_chosen |= has_room;
            is_missed |= !line->is_chosen;
        }
        left_out += is_missed;
    }
    if (left_out)
        notice(sources->graph->options->notices,
               "left out the text around the lightest %zu source line%s, to keep to %d MiB",
               left_out, text_plural(left_out), MOST_TEXT_MIB);
}

static bool continues(const struct source_line *line, const struct source_line *next)
{
    return next->is_chosen && next->file == line->file && next->number == line->number + 1;
}

static void write_sources(const struct sources *sources, struct writer *out)
{
    const struct xml *xml = &sources->graph->xml;
    const struct source_line *lines = sources->lines.items;
    uint32_t file_count = interner_count(&sources->places->files);
    bool *has_text = memory_zeroed(file_count, sizeof *has_text);
    for (size_t i = 0; i < sources->lines.count; i++) {
        if (!lines[i].is_chosen)
            continue;
        has_text[lines[i].file] = true;
        buffer_printf(&out->buffer, "<source file=\"%u\" first=\"%u\">", lines[i].file,
                      lines[i].number);
        xml_add_text(xml, &out->buffer, lines[i].text);
        for (; i + 1 < sources->lines.count && continues(&lines[i], &lines[i + 1]); i++) {
            buffer_add_char(&out->buffer, '\n');
            xml_add_text(xml, &out->buffer, lines[i + 1].text);
        }
        buffer_add_text(&out->buffer, "</source>\n");
        writer_drain(out);
    }
    for (uint32_t file = 0; file < file_count; file++) {
        const char *problem = sources->problems[file];
        if (has_text[file])
            continue;
        buffer_printf(&out->buffer, "<source file=\"%u\"", file);
        xml_add_attribute(xml, &out->buffer, "problem",
                          str_from(problem ? problem : "Left out to keep the graph small"));
        buffer_add_text(&out->buffer, "/>\n");
    }
    free(has_text);
}

void excerpts_write(const struct graph *graph, struct writer *out)
{
    const struct tree_places *places = &graph->rows->places;
    if (!places->all.count) {
        notice(graph->options->notices, "--source has no effect: %s",
               graph->differential ? "a differential graph has no source lines"
                                   : "the stacks have no source lines; build with -g and record "
                                     "with prec --srcline");
        return;
    }
    struct sources sources = {
        .graph = graph,
        .places = places,
        .excerpts = memory_zeroed(places->all.count, sizeof *sources.excerpts),
        .problems = memory_zeroed(interner_count(&places->files), sizeof *sources.problems),
    };
    weigh_places(&sources);
    read_files(&sources);
    report_problems(&sources);
    choose_lines(&sources);
    write_sources(&sources, out);
    array_deinit(&sources.lines);
    free(sources.excerpts);
    free(sources.problems);
    arena_deinit(&sources.arena);
}
