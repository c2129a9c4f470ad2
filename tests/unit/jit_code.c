#include "unit.h"

#include "base/buffer.h"
#include "runtime/jit_code.h"

#include <inttypes.h>
#include <malloc.h>

enum {
    CODE_SIZE = 5 * 4096
};

TEST(the_latest_function_at_an_address_names_it_and_covered_ones_are_freed)
{
    static uint64_t expected[CODE_SIZE];
    struct jit_code code = {0};
    SCOPED_BUFFER(line);
    size_t heap_at_first = 0;
    uint64_t seed = 1;
    for (uint64_t serial = 1; serial <= 100000; serial++) {
        uint64_t start = random_below(&seed, CODE_SIZE);
        uint64_t size = 1 + random_below(&seed, 1 + random_below(&seed, CODE_SIZE - start) / 8);
        line.len = 0;
        buffer_printf(&line, "%" PRIx64 " %" PRIx64 " f%" PRIu64 "\n", start, size, serial);
        assert_int_equal(jit_code_add_map(&code, buffer_str(&line)), line.len);
        for (uint64_t at = start; at < start + size; at++)
            expected[at] = serial;

        uint64_t address = random_below(&seed, CODE_SIZE);
        const struct jit_function *function = jit_code_find(&code, address, 0);
        assert_int_equal(function ? function->serial : 0, expected[address]);
        if (serial == 5000)
            heap_at_first = mallinfo2().uordblks;
    }
    assert_true(mallinfo2().uordblks <= heap_at_first + 100 * KIB);
    jit_code_deinit(&code);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_latest_function_at_an_address_names_it_and_covered_ones_are_freed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
