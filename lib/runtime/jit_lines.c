#include "runtime/jit_lines.h"

#define PADDING_OF_V8 0xdeadbeef
/* V8 adds the size of the ELF header that perf inject puts before each function. */
#define EXCESS_OF_V8 0x40
#define RECORD_ALIGNMENT 8
#define SAME_FILE_AS_BEFORE "\xff"

void jit_lines_note_padding(struct jit_lines *lines, uint32_t padding)
{
    lines->excess = padding == PADDING_OF_V8 ? EXCESS_OF_V8 : 0;
}

/* Of several lines for one offset, the last is that of the code. */
static void add_line(struct jit_lines *lines, struct jit_line line)
{
    if (lines->latest.count && array_last(&lines->latest).offset == line.offset)
        lines->latest.count--;
    array_push(&lines->latest, line);
}

void jit_lines_read(struct jit_lines *lines, struct cursor record)
{
    struct str file = STR("");
    lines->latest.count = 0;
    lines->function_start = cursor_u64(&record);
    for (uint64_t left = cursor_u64(&record); left; left--) {
        uint64_t offset = cursor_u64(&record) - lines->excess - lines->function_start;
        uint32_t number = cursor_u32(&record);
        cursor_u32(&record); /* discriminator */
        struct str name = cursor_string(&record);
        if (record.overrun)
            break;
        str_take(&name, STR("file://")); /* a JavaScript module */
        if (!str_equal(name, STR(SAME_FILE_AS_BEFORE)) && !str_equal(name, file))
            file = intern_text(&lines->files, name);
        add_line(lines, (struct jit_line){offset, file.len && number ? file.ptr : NULL, number});
    }
    /* Node 20 at times writes freed memory for a file's name, and all after it is out of step. */
    if (record.overrun || record.rest.len >= RECORD_ALIGNMENT)
        lines->latest.count = 0;
    array_sort(&lines->latest, array_compare_keys);
}

const struct jit_line *jit_lines_take(struct jit_lines *lines, uint64_t start, size_t *count)
{
    *count = start == lines->function_start ? lines->latest.count : 0;
    lines->latest.count -= *count;
    return lines->latest.items;
}

void jit_lines_deinit(struct jit_lines *lines)
{
    interner_deinit(&lines->files);
    array_deinit(&lines->latest);
}
