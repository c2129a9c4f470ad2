#include "unit.h"

#include "made_assembly.h"
#include "runtime/scanned_rules.h"
#include "symbol/pe_names.h"

#include <sys/mman.h>

static struct object *open_assembly(void)
{
    SCOPED_BUFFER(bytes);
    make_assembly(&bytes);
    int fd = memfd_create("assembly", 0);
    assert_true(file_write_all(fd, buffer_str(&bytes)));
    struct object *object = object_create(OBJECT_FILE, STR("Shop.dll"));
    assert_false(object_try_file(object, fd, true));
    assert_non_null(object->pe);
    return object;
}

TEST(each_function_is_named_after_its_method_unless_that_is_of_another_assembly)
{
    static const char *const expected[MADE_FUNCTIONS] = {
        "Shop.Oven::Bake", "Shop.Oven::Bake", "Shop.Oven+Tray`1::Load", "", "Shop.Oven::Cool"};
    struct object *object = open_assembly();
    struct pe_names *names = pe_names_create(object->pe);
    for (size_t i = 0; i <= MADE_FUNCTIONS; i++) {
        struct place_names place = {0};
        pe_names_find(names, MADE_CODE + i * MADE_FUNCTION_SIZE + 3, &place);
        assert_int_equal(place.has_function, i < MADE_FUNCTIONS);
        if (i < MADE_FUNCTIONS) {
            assert_string_equal(place.symbol ? place.symbol : "", expected[i]);
            assert_int_equal(place.offset, 3);
        }
    }
    pe_names_destroy(names);
    object_release(object);
}

TEST(a_function_without_a_frame_pointer_and_a_stub_lead_to_their_callers)
{
    const struct {
        uint64_t at;
        bool is_caller;
        int32_t frame_size;
    } places[] = {{0, false, 8},
                  {1, false, 16},
                  {6, true, 32},
                  {4 * MADE_FUNCTION_SIZE + 1, false, 16},
                  {4 * MADE_FUNCTION_SIZE + 2, false, 8}};
    struct object *object = open_assembly();
    struct scanned_rules *rules = scanned_rules_create(object);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const struct unwind_rule *rule =
            scanned_rules_find(rules, &cpu_x86_64, MADE_CODE + places[i].at, places[i].is_caller);
        assert_non_null(rule);
        assert_int_equal(rule->cfa.base, PLACE_SP);
        assert_int_equal(rule->cfa.offset, places[i].frame_size);
    }
    scanned_rules_destroy(rules);
    object_release(object);
}

TEST(a_switch_is_not_taken_for_the_end_of_a_stub)
{
    struct unwind_rule rule;
    /* add %rdx,%rcx; jmp *%rcx */
    assert_false(cpu_x86_64.rule_from_stub(STR("\x48\x03\xca\xff\xe1"), 0, false, &rule));
    /* mov %rdx,%rcx; jmp *%rcx */
    assert_true(cpu_x86_64.rule_from_stub(STR("\x48\x8b\xca\xff\xe1"), 0, false, &rule));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            each_function_is_named_after_its_method_unless_that_is_of_another_assembly),
        cmocka_unit_test(a_function_without_a_frame_pointer_and_a_stub_lead_to_their_callers),
        cmocka_unit_test(a_switch_is_not_taken_for_the_end_of_a_stub)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
