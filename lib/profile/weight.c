#include "profile/weight.h"

#include "base/clock.h"
#include "base/text.h"

enum {
    LARGEST_EXPONENT = 400
};

static bool take_exponent(struct str *text, int *exponent)
{
    *exponent = 0;
    if (!str_take(text, STR("e")) && !str_take(text, STR("E")))
        return true;
    bool negative = str_take(text, STR("-"));
    if (!negative)
        str_take(text, STR("+"));
    uint64_t size;
    if (!str_take_decimal(text, &size) || size > LARGEST_EXPONENT)
        return false;
    *exponent = negative ? -(int)size : (int)size;
    return true;
}

bool weight_parse(struct str text, weight_t *weight)
{
    weight_t value = 0;
    long scale = WEIGHT_DECIMALS;
    bool after_point = false;
    bool has_digit = false;
    for (; text.len; text = str_skip(text, 1)) {
        if (text.ptr[0] == '.' && !after_point) {
            after_point = true;
        } else if (!char_is_digit(text.ptr[0])) {
            break;
        } else if (value <= WEIGHT_LIMIT) {
            value = value * 10 + (unsigned)(text.ptr[0] - '0');
            scale -= after_point;
            has_digit = true;
        }
    }
    int exponent;
    if (!has_digit || !take_exponent(&text, &exponent) || text.len)
        return false;

    scale += exponent;
    if (scale == WEIGHT_DECIMALS && value <= UINT64_MAX) {
        *weight = weight_of((uint64_t)value);
        return true;
    }
    for (; scale > 0 && value <= WEIGHT_LIMIT; scale--)
        value *= 10;
    for (; scale < 0 && value; scale++)
        value = (value + (scale == -1 ? 5 : 0)) / 10;
    *weight = value;
    return true;
}

void weight_print(struct buffer *out, weight_t weight, bool grouped)
{
    const uint64_t split = UINT64_C(10000000000000000000);
    weight_t whole = weight / WEIGHT_ONE;
    uint64_t fraction = (uint64_t)(weight - whole * WEIGHT_ONE);
    if (grouped) {
        text_add_grouped(out, whole);
    } else if (whole <= UINT64_MAX) {
        buffer_add_decimal(out, (uint64_t)whole, 0, ' ');
    } else {
        buffer_add_decimal(out, (uint64_t)(whole / split), 0, ' ');
        buffer_add_decimal(out, (uint64_t)(whole % split), 19, '0');
    }
    if (fraction) {
        buffer_add_char(out, '.');
        buffer_add_decimal(out, fraction, WEIGHT_DECIMALS, '0');
        while (out->bytes[out->len - 1] == '0')
            out->len--;
    }
}

static void print_in_unit(struct buffer *out, weight_t weight, const char *unit)
{
    weight_t step = WEIGHT_ONE;
    while (step > 1 && weight < 100 * step)
        step /= 10;
    weight_print(out, weight_round(weight, step), true);
    buffer_printf(out, " %s", unit);
}

void weight_print_time(struct buffer *out, weight_t weight)
{
    bool in_seconds = weight >= weight_of(NS_PER_S - NS_PER_MS / 2);
    print_in_unit(out, weight / (in_seconds ? NS_PER_S : NS_PER_MS), in_seconds ? "s" : "ms");
}

void weight_print_size(struct buffer *out, weight_t weight)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    const uint64_t ratio = 1000;
    size_t unit = 0;
    for (; unit + 1 < COUNT_OF(units) && weight >= weight_of(ratio) - WEIGHT_ONE / 2; unit++)
        weight /= ratio;
    print_in_unit(out, weight, units[unit]);
}

weight_t weight_scale(weight_t weight, long double factor)
{
    long double scaled = (long double)weight * factor + 0.5L;
    return scaled > (long double)WEIGHT_LIMIT ? WEIGHT_LIMIT : (weight_t)scaled;
}
