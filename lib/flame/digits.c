#include "flame/digits.h"

void digits_flush(const char *tag, struct buffer *text, const struct xml *xml, struct writer *out)
{
    buffer_printf(&out->buffer, "<%s>", tag);
    if (xml)
        xml_add_text(xml, &out->buffer, buffer_str(text));
    else
        buffer_add_str(&out->buffer, buffer_str(text));
    buffer_printf(&out->buffer, "</%s>\n", tag);
    writer_drain(out);
    text->len = 0;
}
