#include "itrace/options.h"

#include "samples/branch.h"

#define DEFAULT_LETTERS "be"
#define DEFAULT_PERIOD_NS (100 * NS_PER_US)
enum {
    DEFAULT_STACK_DEPTH = 16,
    LARGEST_STACK_DEPTH = 1024
};

static bool take_period(struct itrace_options *options, struct str *text, struct error *error)
{
    options->instructions = true;
    if (!text->len || !char_is_digit(text->ptr[0]))
        return true;
    bool fits = str_take_decimal(text, &options->period);
    uint64_t unit_ns = str_take(text, STR("ms"))   ? NS_PER_MS
                       : str_take(text, STR("us")) ? NS_PER_US
                                                   : str_take(text, STR("ns"));
    if (unit_ns)
        fits &= !__builtin_mul_overflow(options->period, unit_ns, &options->period);
    else if (str_take(text, STR("i")))
        options->unit = PERIOD_INSTRUCTIONS;
    else if (str_take(text, STR("t")))
        options->unit = PERIOD_TICKS;
    else if (text->len)
        return fail(error, "a period ends in i, t, ms, us or ns, as in i100us");
    return fits || fail(error, "the period is too long");
}

static bool take_stack_depth(struct itrace_options *options, struct str *text, struct error *error)
{
    uint64_t depth = DEFAULT_STACK_DEPTH;
    if (text->len && char_is_digit(text->ptr[0]) &&
        (!str_take_decimal(text, &depth) || !depth || depth > LARGEST_STACK_DEPTH))
        return fail(error, "g takes a depth from 1 to %d", LARGEST_STACK_DEPTH);
    options->stack_depth = depth;
    return true;
}

bool itrace_options_parse(struct itrace_options *options, const char *letters, struct error *error)
{
    *options = (struct itrace_options){.period = DEFAULT_PERIOD_NS};
    bool ok = true, has_branches = false;
    for (struct str text = str_from(letters ? letters : DEFAULT_LETTERS); ok && text.len;) {
        char letter = text.ptr[0];
        text = str_skip(text, 1);
        has_branches |= letter == 'b';
        options->errors |= letter == 'e';
        if (letter == 'c')
            options->branches |= BRANCH_CALL | BRANCH_ASYNC | BRANCH_TRACE_END;
        else if (letter == 'r')
            options->branches |= BRANCH_RETURN | BRANCH_TRACE_BEGIN;
        else if (letter == 'i')
            ok = take_period(options, &text, error);
        else if (letter == 'g')
            ok = take_stack_depth(options, &text, error);
        else if (!char_is_one_of(letter, "be, "))
            return fail(error, "'%c' is not supported; the letters are b, c, r, i, g and e",
                        letter);
    }
    if (!ok)
        return false;
    /* As in perf, c and r narrow b. */
    if (has_branches && !options->branches)
        options->branches = BRANCH_TAKEN;
    if (options->stack_depth && !options->instructions)
        return fail(error, "g gives stacks to the samples of i, as in i100usg");
    return options->branches || options->instructions || options->errors ||
           fail(error, "give some of the letters b, c, r, i, g and e");
}
