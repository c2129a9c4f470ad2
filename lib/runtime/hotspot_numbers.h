/* The packed numbers of HotSpot's debug information. */
#pragma once

#include "base/cursor.h"

enum {
    JVM_LONGEST_NUMBER = 5
};

/*
 * A byte below 192 is the last, and each is worth 64 times the one before. From JDK 20 no byte is
 * zero, and each stands for one less.
 */
static inline uint32_t hotspot_take_number(struct cursor *cursor, unsigned release)
{
    const unsigned first_continuing = 192, bits = 6, first_without_zeros = 20;
    uint32_t number = 0;
    for (unsigned i = 0; i < JVM_LONGEST_NUMBER; i++) {
        uint8_t byte;
        cursor_copy(cursor, &byte, sizeof byte);
        number += (uint32_t)(byte - (release >= first_without_zeros)) << (bits * i);
        if (byte < first_continuing)
            break;
    }
    return number;
}

/* The lowest bit is the sign. The result is to be added, modulo 2^32. */
static inline uint32_t hotspot_take_difference(struct cursor *cursor, unsigned release)
{
    uint32_t number = hotspot_take_number(cursor, release);
    return number & 1 ? ~(number >> 1) : number >> 1;
}
