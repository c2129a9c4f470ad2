#include "base/sniff.h"

bool sniff_is_recording(struct str start)
{
    return str_starts(start, STR("PERFILE2")) || str_starts(start, STR("2ELIFREP")) ||
           str_starts(start, STR("PERFFILE"));
}

static const char *describe_foreign(struct str start)
{
    static const char utf16[] = "UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8";
    static const struct {
        const char *magic, *description;
    } kinds[] = {
        {"\x1f\x8b", "compressed with gzip; pipe it through zcat"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd; pipe it through zstdcat"},
        {"\xfd\x37zXZ", "compressed with xz; pipe it through xzcat"},
        {"BZh9", "compressed with bzip2; pipe it through bzcat"},
        {"\x04\x22\x4d\x18", "compressed with lz4; pipe it through lz4cat"},
        {"PK\x03\x04", "a zip archive; pipe the file it holds from unzip -p"},
        {"\177ELF", "a program, not a profile; record it with prec -- PROGRAM"},
        {"<?xml", "XML or a finished SVG, not a profile; open it in a browser"},
        {"\xff\xfe", utf16},
        {"\xfe\xff", utf16},
    };
    if (sniff_is_recording(start))
        return "a perf.data recording; turn it into samples with pscript";
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (str_starts(start, str_from(kinds[i].magic)))
            return kinds[i].description;
    if (start.len >= 4 && start.ptr[0] && !start.ptr[1] && start.ptr[2] && !start.ptr[3])
        return "UTF-16 text; convert it with iconv -f UTF-16LE -t UTF-8";
    const char *carriage_return = str_find_char(start, '\r');
    if (carriage_return && carriage_return + 1 < str_end(start) && !str_find_char(start, '\n') &&
        str_find_last(start, '\r') > carriage_return)
        return "text whose lines end in a carriage return alone; pipe it through tr '\\r' '\\n'";
    return NULL;
}

bool sniff_expect_text(struct input *input, struct error *error)
{
    if (!input_peek(input, SNIFF_SIZE, error))
        return false;
    const char *foreign = describe_foreign(buffer_str(&input->pending));
    if (foreign)
        return fail(error, "%s: this is %s", input->name, foreign);
    if (str_starts(buffer_str(&input->pending), BYTE_ORDER_MARK))
        input_skip(input, BYTE_ORDER_MARK.len);
    return true;
}
