#include "runtime/php_layout.h"

#include "runtime/php_loop.h"
#include "symbol/plt.h"

#include <stdio.h>

#define GLOBALS "executor_globals"
#define REQUEST "sapi_globals"

struct php_version {
    const char *name;
    uint64_t api; /* a date, which changes whenever the layout does */
    struct php_layout at;
};

static const struct php_version versions[] = {
    {"8.1",
     20210902,
     {.globals_frame = 488,
      .function_handler = 56,
      .function_instruction_count = 68,
      .function_instructions = 72,
      .function_file = 144,
      .function_first_line = 152}},
    {"8.2",
     20220829,
     {.globals_frame = 488,
      .function_handler = 72,
      .function_instruction_count = 80,
      .function_instructions = 88,
      .function_file = 152,
      .function_first_line = 160}},
    {"8.3",
     20230831,
     {.globals_frame = 488,
      .function_handler = 72,
      .function_instruction_count = 76,
      .function_instructions = 80,
      .function_file = 144,
      .function_first_line = 152}},
    {"8.4",
     20240924,
     {.globals_frame = 488,
      .function_handler = 88,
      .function_instruction_count = 96,
      .function_instructions = 104,
      .function_file = 168,
      .function_first_line = 176}},
    {"8.5",
     20250925,
     {.globals_frame = 512,
      .function_handler = 88,
      .function_instruction_count = 96,
      .function_instructions = 104,
      .function_file = 168,
      .function_first_line = 176}},
};

/*
 * PHP loads only extensions that were built for its own layout, and tells by a text such as
 * "API20220829,NTS". NULL if the version is unknown. `options` is what follows the comma.
 */
static const struct php_version *find_version(const struct elf_file *file, struct str *options)
{
    struct str rest = elf_file_section_bytes(file, ".rodata", NULL);
    rest = rest.len ? rest : elf_file_bytes(file);
    for (const char *found; (found = str_find(rest, STR("API20")));) {
        uint64_t api;
        rest = str_between(found + strlen("API"), str_end(rest));
        if (!str_take_decimal(&rest, &api) || !str_take(&rest, STR(",")))
            continue;
        *options = str_take_until(&rest, '\0');
        for (size_t i = 0; i < COUNT_OF(versions); i++)
            if (versions[i].api == api)
                return &versions[i];
    }
    return NULL;
}

/* 0 if the file does not export it. */
static uint64_t address_of(const struct elf_file *file, const char *name)
{
    GElf_Sym symbol;
    return elf_file_find_symbol(file, SHT_DYNSYM, name, &symbol) ? symbol.st_value : 0;
}

static struct php_variable find_variable(const struct elf_file *file, const char *name)
{
    return (struct php_variable){address_of(file, name), plt_find_slot(file, name)};
}

uint64_t php_variable_address(const struct php_variable *variable, struct stack_read *read)
{
    return variable->pointer ? remote_u64(read->memory, read->load_bias + variable->pointer)
                             : read->load_bias + variable->address;
}

struct interpreter *php_find_in(const struct elf_file *file)
{
    GElf_Sym loop;
    if (!elf_file_find_symbol(file, SHT_DYNSYM, "execute_ex", &loop) ||
        !address_of(file, "zend_execute"))
        return NULL;
    struct php *php = memory_new(struct php);
    struct interpreter *interpreter = &php->interpreter;
    php_describe_loop(interpreter, file, &loop);
    struct str options;
    const struct php_version *version = find_version(file, &options);
    if (!version) {
        interpreter->unreadable = "is none of the versions from 8.1 to 8.5";
        return interpreter;
    }
    snprintf(interpreter->version, sizeof interpreter->version, "%s", version->name);
    if (str_starts(options, STR("TS"))) {
        interpreter->unreadable = "is built for threads (ZTS)";
    } else if (!str_equal(options, STR("NTS")) || !address_of(file, GLOBALS) ||
               !address_of(file, REQUEST)) {
        interpreter->unreadable = "is built with options that change its layout";
    } else {
        php->at = version->at;
        php->globals = find_variable(file, GLOBALS);
        php->request = find_variable(file, REQUEST);
        php->frameless_functions = address_of(file, "zend_flf_functions");
        php->frameless_handlers = address_of(file, "zend_flf_handlers");
    }
    return interpreter;
}
