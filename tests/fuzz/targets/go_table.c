/* A Go program: finding its table, and the names, lines and unwind rules from that. */
#include "../fuzz.h"

#include "runtime/go_module.h"
#include "runtime/go_rules.h"

#include <sys/mman.h>

enum {
    MOST_FUNCTIONS = 8,
    MOST_ADDRESSES = 40
};

static void check_calls(const struct go_table *table, const struct go_function *function,
                        uint64_t address, struct str file_bytes)
{
    source_calls calls = {0};
    go_table_find_calls(table, function, address, true, &calls);
    CHECK(calls.count && array_last(&calls).name == function->name);
    array_each (call, &calls) {
        CHECK(call->name >= file_bytes.ptr && strchr(call->name, '\0') < str_end(file_bytes));
        CHECK(!call->file || strchr(call->file, '\0') < str_end(file_bytes));
    }
    array_deinit(&calls);
}

static void check_function(const struct go_table *table, const struct go_function *function,
                           const struct elf_file *file, uint64_t *choices)
{
    static const struct cpu *const cpus[] = {&cpu_x86_64, &cpu_i386, &cpu_aarch64};
    struct code_place place = {cpus[choose_below(choices, COUNT_OF(cpus))], elf_file_bytes(file),
                               .function = ""};
    for (uint64_t i = 0; i < MOST_ADDRESSES && i < function->end - function->start; i++) {
        struct unwind_rule rule;
        place.elf_address = function->start + i;
        place.is_caller = i % 2;
        check_calls(table, function, place.elf_address, place.file_bytes);
        if (elf_file_offset_of(file, place.elf_address, &place.file_offset) &&
            go_rule_from_table(table, &place, &rule))
            CHECK(rule.kind <= RULE_PLACES);
    }
}

static void fuzz(struct str bytes, uint64_t *choices)
{
    int fd = memfd_create("program", MFD_CLOEXEC);
    CHECK(file_write_all(fd, bytes));
    struct elf_file *file = elf_file_open(fd);
    struct go_table table;
    struct go_function function;
    if (file && go_module_find_table(file, &table))
        for (uint64_t i = 0; i < table.function_count && i < MOST_FUNCTIONS; i++)
            if (go_table_function(&table, i, &function))
                check_function(&table, &function, file, choices);
    elf_file_close(file);
}
