/*
 * A map keyed by stacks, and perhaps by other values, which become the root. Each map is an event.
 *
 *     @cpu[
 *         do_syscall_64+59
 *         entry_SYSCALL_64_after_hwframe+118
 *     ,
 *         read+13
 *         0x55d0c0de1234
 *     , cat]: 12
 */
#include "import/parser.h"

#include "samples/frame_kind.h"
#include "samples/frame_line.h"

/* The key may be [kstack, ustack] or [ustack, kstack], but the kernel's frames go on top. */
static void end_part(struct import_parser *parser)
{
    struct frame **frames = parser->frames.items;
    size_t start = parser->part_start;
    size_t count = parser->frames.count;
    parser->part_start = count;
    const struct frame *root = count > start ? frames[count - 1] : NULL;
    if (!root || !(import_is_kernel_root(root) || frame_code_kind(root) == FRAME_KERNEL))
        return;
    for (size_t i = start; i < count; i++) {
        if (!frames[i]->object.len)
            frames[i]->object = STR(NAME_KERNEL);
        frame_infer_kind(frames[i]);
    }
    import_move_to_front(parser, start);
}

static void take_frame(struct import_parser *parser, struct str line)
{
    struct frame frame;

    /* kstack(perf) has an address too, and ustack(perf) an object as well. */
    if (!frame_line_parse(line, &frame) || !frame.symbol.len ||
        (!frame.object.len && !address_is_in_kernel(frame.address)))
        frame = (struct frame){.symbol = line};
    struct str address = frame.symbol;
    if (str_take(&address, STR("0x")) && str_take_hex(&address, &frame.address) && !address.len)
        frame.symbol.len = 0;

    const char *plus = str_find_last(frame.symbol, '+');
    if (plus && str_to_decimal(str_between(plus + 1, str_end(frame.symbol)), &frame.offset))
        frame.symbol = str_between(frame.symbol.ptr, plus);
    import_add_frame(parser, frame);
}

/* The part of a line that is between stacks: ", cat]: 12". */
static bool take_keys(struct import_parser *parser, struct str keys)
{
    uint64_t count = 0;
    struct str rest = keys;
    bool ends = str_to_decimal(str_drop_word(&rest), &count) &&
                (rest = str_trim_right(rest), str_drop(&rest, STR("]:")));
    /* A histogram or a set of statistics is no weight. */
    if (!ends && (str_ends(keys, STR("]:")) || str_find(keys, STR("]: ")))) {
        import_end_stack(parser, 0);
        return false;
    }
    end_part(parser);

    SCOPED_BUFFER(root);
    buffer_add_str(&root, parser->sample.comm);
    for (keys = ends ? rest : keys; keys.len;) {
        struct str key = str_trim(str_take_until(&keys, ','));
        buffer_add_text(&root, root.len && key.len ? "-" : "");
        buffer_add_str(&root, key);
    }
    parser->sample.comm = import_keep_text(parser, buffer_str(&root));
    if (ends && !parser->frames.count && !root.len)
        import_add_frame(parser, (struct frame){0});
    if (ends)
        import_end_stack(parser, count);
    return true;
}

static bool take_line(struct import_parser *parser, struct str line)
{
    line = str_trim(line);
    if (str_starts(line, STR("@")) && str_find_char(line, '[')) {
        import_begin_stack(parser);
        parser->sample.event = import_keep_text(parser, str_take_until(&line, '['));
        return take_keys(parser, line);
    }
    if (!parser->open || !line.len)
        return !line.len || str_starts(line, STR("Attach")) || str_equal(line, STR("^C"));
    if (char_is_one_of(line.ptr[0], ",]"))
        return take_keys(parser, line);
    take_frame(parser, line);
    return true;
}

const struct importer bpftrace_importer = {.name = "bpftrace", .take_line = take_line};
