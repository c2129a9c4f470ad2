/* The table of Go 1.20 and later, which the Go that builds the other tests may be too old for. */
#include "unit.h"

#include "../fuzz/go_program.h"
#include "runtime/go_module.h"

#include <sys/mman.h>

static struct elf_file *open_program(const struct go_program *program)
{
    int fd = memfd_create("program", MFD_CLOEXEC);
    assert_true(file_write_all(fd, (struct str){(const char *)program, sizeof *program}));
    return elf_file_open(fd);
}

/* At the program's last instruction. */
static void assert_calls(const struct go_program *program, const char *expected)
{
    const uint64_t address = IN_PROGRAM(code) + GO_CODE_SIZE - 1;
    struct elf_file *file = open_program(program);
    struct go_table table;
    struct go_function function;
    source_calls calls = {0};
    SCOPED_BUFFER(text);
    assert_true(go_module_find_table(file, &table));
    assert_false(go_table_function_at(&table, address + 1, &function));
    assert_true(go_table_function_at(&table, address, &function));
    go_table_find_calls(&table, &function, address, true, &calls);
    array_each (call, &calls)
        buffer_printf(&text, "%s %s:%u;", call->name, call->file ? call->file : "", call->line);
    assert_string_equal(buffer_cstr(&text), expected);
    array_deinit(&calls);
    elf_file_close(file);
}

TEST(the_inline_trees_are_found_wherever_the_moduledata_has_them)
{
    struct go_program program;
    go_program_init(&program);
    assert_calls(&program, "main.sift mill.go:10;main.grind mill.go:9;");
    program.module[38] = IN_PROGRAM(module);
    program.module[39] = IN_PROGRAM(code);
    assert_calls(&program, "main.sift mill.go:10;main.grind mill.go:9;");
}

TEST(without_them_a_function_does_not_take_the_line_of_its_inlined_call)
{
    struct go_program program;
    go_program_init(&program);
    program.module[40] = UINT64_MAX;
    assert_calls(&program, "main.grind :0;");
}

TEST(a_table_that_no_moduledata_agrees_with_is_not_the_programs)
{
    struct go_program program;
    go_program_init(&program);
    program.module[21]++;
    struct elf_file *file = open_program(&program);
    assert_false(go_module_find_table(file, &(struct go_table){0}));
    elf_file_close(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_inline_trees_are_found_wherever_the_moduledata_has_them),
        cmocka_unit_test(without_them_a_function_does_not_take_the_line_of_its_inlined_call),
        cmocka_unit_test(a_table_that_no_moduledata_agrees_with_is_not_the_programs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
