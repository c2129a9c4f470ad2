#include "import/importer.h"

#include "import/parser.h"

extern const struct importer bpftrace_importer, dtrace_importer, gdb_importer, jstack_importer;

const struct importer *const importers[] = {
    &bpftrace_importer, &dtrace_importer, &gdb_importer, &jstack_importer, NULL,
};

/* At a terminal, gdb colours its names and addresses. */
static struct str without_colours(struct str line, struct buffer *plain)
{
    if (!str_find_char(line, '\033'))
        return line;
    plain->len = 0;
    while (line.len) {
        buffer_add_str(plain, str_take_until(&line, '\033'));
        if (!str_take(&line, STR("[")))
            continue;
        while (line.len && char_is_one_of(line.ptr[0], "0123456789;?"))
            line = str_skip(line, 1);
        line = str_skip(line, 1);
    }
    return buffer_str(plain);
}

bool import_read(const struct importer *importer, const char *wanted_event,
                 struct sample_reader *reader, struct input *input, struct sample_sink *sink,
                 struct error *error)
{
    struct import_parser parser = {
        .sink = sink, .wanted_event = wanted_event, .input_name = input->name, .error = error};
    struct block block = {0};
    SCOPED_BUFFER(plain);
    reader->junk = (struct junk){0};
    reader->input_name = input->name;
    do {
        parser.failed = !input_next_block(input, &block, input_split_at_line, NULL, error);
        for (struct str text = block.text; text.len && !parser.failed;) {
            struct str line = str_trim_right(without_colours(str_take_until(&text, '\n'), &plain));
            parser.line++;
            if (!importer->take_line(&parser, line))
                junk_add(&reader->junk, parser.line, line);
        }
    } while (!parser.failed && block.text.len);
    /* A blank line ends what the last line left open. */
    importer->take_line(&parser, STR(""));
    if (parser.open && parser.frames.count)
        junk_add(&reader->junk, parser.line, STR("a stack that ends before its count"));

    block_deinit(&block);
    array_deinit(&parser.frames);
    arena_deinit(&parser.arena);
    reader->samples += parser.samples;
    return !parser.failed &&
           (!reader->samples ||
            junk_report(&reader->junk, input->name, reader->strict, reader->notices, error));
}
