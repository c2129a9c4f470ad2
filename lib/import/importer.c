#include "import/importer.h"

#include "import/gunzip.h"
#include "import/json.h"

#define NO_BREAK_SPACE STR("\xc2\xa0")

struct str import_plain_line(struct str line, struct buffer *plain)
{
    if (!str_find_char(line, '\033') && !str_find(line, NO_BREAK_SPACE))
        return str_trim_right(line);
    for (plain->len = 0; line.len;) {
        if (str_take(&line, NO_BREAK_SPACE)) {
            buffer_add_char(plain, ' ');
        } else if (str_take(&line, STR("\033["))) {
            while (line.len && char_is_one_of(line.ptr[0], "0123456789;?"))
                line = str_skip(line, 1);
            line = str_skip(line, 1);
        } else if (!str_take(&line, STR("\033"))) {
            buffer_add_char(plain, line.ptr[0]);
            line = str_skip(line, 1);
        }
    }
    return str_trim_right(buffer_str(plain));
}

static void read_lines(struct import_parser *parser, struct input *input)
{
    const struct importer *importer = parser->import->importer;
    struct junk *junk = &parser->reader->junk;
    struct block block = {0};
    SCOPED_BUFFER(plain);
    do {
        parser->failed = !input_next_block(input, &block, input_split_at_line, NULL, parser->error);
        for (struct str text = block.text; text.len && !parser->failed;) {
            struct str line = import_plain_line(str_take_until(&text, '\n'), &plain);
            parser->line++;
            if (!importer->take_line(parser, line))
                junk_add(junk, parser->line, line);
        }
    } while (!parser->failed && block.text.len);
    /* A blank line ends what the last line left open. */
    importer->take_line(parser, STR(""));
    import_drop_unfinished_stack(parser);
    block_deinit(&block);
}

/* Its start has been peeked at, to tell its format. */
static bool starts_as_json(const struct input *input)
{
    struct str start = buffer_str(&input->pending);
    return (str_starts(start, STR("{")) && !json_starts_as_log(start)) ||
           str_starts(start, STR(GZIP_MAGIC));
}

bool import_read(struct import *import, struct sample_reader *reader, struct input *input,
                 struct sample_sink *sink, struct error *error)
{
    struct import_parser parser = {.import = import,
                                   .reader = reader,
                                   .sink = sink,
                                   .wanted_event = import->wanted_event,
                                   .input_name = input->name,
                                   .error = error};
    reader->junk = (struct junk){0};
    reader->input_name = input->name;
    if (import->importer->read) {
        reader->info.lines = import->wants_lines;
        import->importer->read(&parser, input);
    } else if (import->importer->take_document && starts_as_json(input)) {
        json_read(&parser, input,
                  &(struct json_handlers){import->importer->take_document, .context = &parser});
    } else {
        read_lines(&parser, input);
    }
    array_deinit(&parser.frames);
    arena_deinit(&parser.arena);
    arena_deinit(&parser.shared);
    reader->samples += parser.samples;
    return !parser.failed &&
           (!reader->samples ||
            junk_report(&reader->junk, input->name, reader->strict, reader->notices, error));
}

void import_deinit(struct import *import)
{
    measure_deinit(&import->measure);
}
