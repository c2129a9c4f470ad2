/* Asks of an input every question that a command may ask before it reads one. */
#pragma once

#include "fuzz.h"

#include "load/format.h"

static inline void check_formats(struct str bytes)
{
    for (enum format format = 0; format <= FORMAT_TRACE_STAT; format++) {
        bool matches;
        struct input input = input_holding(bytes);
        struct error error = {0};
        CHECK(format_detect(&input, format, &matches, &error) || *error.message);
        input_close(&input);
    }
}
