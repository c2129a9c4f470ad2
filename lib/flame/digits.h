/*
 * How the payload spells numbers. A number is digits of five bits, least first, each a character
 * from '?' up; 32 is added to all but the last. None of them is special in XML.
 *
 * Long runs are split over several elements of one tag, since XML parsers limit a text's length.
 */
#pragma once

#include "base/writer.h"
#include "flame/xml.h"
#include "profile/weight.h"

enum {
    DIGIT_BITS = 5,
    DIGIT_MORE = 1 << DIGIT_BITS,
    LONGEST_NUMBER = 26,
};

static inline void digits_add(struct buffer *out, weight_t number)
{
    char *digit = buffer_reserve(out, LONGEST_NUMBER);
    for (; number >= DIGIT_MORE; number >>= DIGIT_BITS)
        *digit++ = (char)('?' + DIGIT_MORE + (unsigned)number % DIGIT_MORE);
    *digit++ = (char)('?' + (unsigned)number);
    out->len = (size_t)(digit - out->bytes);
}

/* Weights are written in steps. This is the largest that divides both; 0 is a multiple of all. */
static inline weight_t digits_common_step(weight_t step, weight_t weight)
{
    while (step && weight != step) {
        weight_t remainder = weight % step;
        weight = step;
        step = remainder;
    }
    return weight;
}

/* Moves `text` into an element. `xml` is NULL if there are only numbers in it. */
void digits_flush(const char *tag, struct buffer *text, const struct xml *xml, struct writer *out);

/* The same, but only if it has grown long. */
static inline void digits_drain(const char *tag, struct buffer *text, const struct xml *xml,
                                struct writer *out)
{
    if (text->len >= MIB)
        digits_flush(tag, text, xml, out);
}
