/* What every unit test includes first. Each test file is a program of its own. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The library has a fail() of its own. Tests use fail_test(). */
#undef fail
#undef fail_msg
#define fail_test(...) (print_error(__VA_ARGS__), _fail(__FILE__, __LINE__))

#include "base/memory.h"
#include "base/str.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_str(actual, expected)                                                               \
    do {                                                                                           \
        char *actual_text = str_dup(actual);                                                       \
        assert_string_equal(actual_text, expected);                                                \
        free(actual_text);                                                                         \
    } while (0)

_Noreturn void out_of_memory(void) /* NOLINT(misc-definitions-in-headers) */
{
    abort();
}

/* A number below `bound`, from splitmix64: a seed gives the same sequence on every machine. */
static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    uint64_t mixed = *seed += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return (mixed ^ mixed >> 31) % bound;
}
