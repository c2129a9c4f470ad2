#include "flame/xml.h"

#include "base/text.h"

#include <math.h>
#include <strings.h>

enum {
    LONGEST_CHARACTER = 4
};

bool xml_init(struct xml *xml, const char *encoding, struct error *error)
{
    *xml = (struct xml){0};
    if (!encoding || strcasecmp(encoding, "UTF-8") == 0)
        return true;
    bool is_name = char_is_word(encoding[0]) && !char_is_digit(encoding[0]);
    for (const char *c = encoding; *c; c++)
        is_name &= char_is_word(*c) || *c == '-' || *c == '.';
    if (!is_name || (intptr_t)(xml->converter = iconv_open("UTF-8", encoding)) == -1)
        return fail(error, "unknown encoding '%s'; iconv -l lists them", encoding);
    xml->converts = true;

    SCOPED_BUFFER(probe);
    xml_decode(xml, &probe, STR("<svg +-/>"));
    return str_equal(buffer_str(&probe), STR("<svg +-/>")) ||
           fail(error, "encoding '%s' does not extend ASCII; convert the input with iconv",
                encoding);
}

void xml_deinit(struct xml *xml)
{
    if (xml->converts)
        iconv_close(xml->converter);
}

void xml_decode(const struct xml *xml, struct buffer *out, struct str bytes)
{
    SCOPED_BUFFER(converted);
    while (xml->converts && bytes.len) {
        size_t room = LONGEST_CHARACTER * bytes.len;
        char *to = buffer_reserve(&converted, room);
        iconv(xml->converter, (char **)&bytes.ptr, &bytes.len, &to, &room);
        converted.len = (size_t)(to - converted.bytes);
        if (bytes.len)
            buffer_printf(&converted, "\\x%02x", (unsigned char)bytes.ptr[0]);
        bytes = str_skip(bytes, 1);
    }
    text_add_printable(out, xml->converts ? buffer_str(&converted) : bytes);
}

static void add_escaped(const struct xml *xml, struct buffer *out, struct str text,
                        bool in_attribute)
{
    size_t copied = 0;
    for (size_t at = 0; at < text.len; at++) {
        char c = text.ptr[at];
        /* Templates are full of >, which is special only after ]]. */
        bool ends_cdata = c == '>' && (at == 0 || text.ptr[at - 1] == ']');
        bool is_wide = xml->converts && (unsigned char)c > INT8_MAX;
        if (c != '<' && c != '&' && !ends_cdata && !is_wide && !(in_attribute && c == '"'))
            continue;
        buffer_add(out, text.ptr + copied, at - copied);
        if (is_wide) {
            struct str rest = str_skip(text, at);
            buffer_printf(out, "&#%u;", text_take_code_point(&rest));
            at = text.len - rest.len - 1;
        } else {
            buffer_add_text(out, c == '<'   ? "&lt;"
                                 : c == '&' ? "&amp;"
                                 : c == '>' ? "&gt;"
                                            : "&quot;");
        }
        copied = at + 1;
    }
    buffer_add_str(out, str_skip(text, copied));
}

void xml_add_text(const struct xml *xml, struct buffer *out, struct str text)
{
    add_escaped(xml, out, text, false);
}

static void begin_attribute(struct buffer *out, const char *name)
{
    buffer_add_char(out, ' ');
    buffer_add_text(out, name);
    buffer_add_text(out, "=\"");
}

void xml_add_attribute(const struct xml *xml, struct buffer *out, const char *name, struct str text)
{
    begin_attribute(out, name);
    add_escaped(xml, out, text, true);
    buffer_add_char(out, '"');
}

static void add_number(struct buffer *out, double number)
{
    uint64_t hundredths = (uint64_t)llround(fmax(number, 0) * 100);
    buffer_add_decimal(out, hundredths / 100, 0, ' ');
    if (hundredths % 100) {
        buffer_add_char(out, '.');
        buffer_add_decimal(out, hundredths % 100, 2, '0');
        out->len -= hundredths % 10 == 0;
    }
}

void xml_add_number_attribute(struct buffer *out, const char *name, double number)
{
    begin_attribute(out, name);
    add_number(out, number);
    buffer_add_char(out, '"');
}
