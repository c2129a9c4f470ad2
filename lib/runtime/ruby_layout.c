#include "runtime/ruby_layout.h"

#include "base/cursor.h"
#include "runtime/ruby_loop.h"
#include "symbol/symtab.h"

#include <stdio.h>

enum {
    WORD = sizeof(uint64_t)
};

static const struct {
    const char *version;
    struct ruby_layout at;
} layouts[] = {
    {"3.1",
     {.context_machine_stack = 144,
      .context_machine_stack_size = 160,
      .thread_context = 40,
      .frame_size = 64,
      .body_lines = 120,
      .body_line_count = 136,
      .body_line_index = 144,
      .string_embedded_bytes = 16,
      .singleton_flag = 0x1000,
      .last_operator_id = 169,
      .initial_symbol_count = 238}},
    {"3.2",
     {.context_machine_stack = 152,
      .context_machine_stack_size = 168,
      .thread_context = 48,
      .frame_size = 64,
      .body_lines = 112,
      .body_line_count = 128,
      .body_line_index = 136,
      .string_embedded_length = 16,
      .string_embedded_bytes = 24,
      .singleton_flag = 0x1000,
      .last_operator_id = 169,
      .initial_symbol_count = 241}},
    {"3.3",
     {.context_machine_stack = 152,
      .context_machine_stack_size = 168,
      .thread_context = 48,
      .frame_size = 56,
      .body_lines = 112,
      .body_line_count = 128,
      .body_line_index = 136,
      .string_embedded_length = 16,
      .string_embedded_bytes = 24,
      .class_name = 152,
      .class_attached = 128,
      .singleton_flag = 0x1000,
      .last_operator_id = 169,
      .initial_symbol_count = 241}},
    {"3.4",
     {.context_machine_stack = 144,
      .context_machine_stack_size = 160,
      .thread_context = 48,
      .frame_size = 56,
      .body_lines = 112,
      .body_line_count = 128,
      .body_line_index = 136,
      .string_embedded_length = 16,
      .string_embedded_bytes = 24,
      .class_name = 152,
      .class_attached = 128,
      .singleton_flag = 0x2000,
      .last_operator_id = 170,
      .initial_symbol_count = 246}},
    {"4.0",
     {.context_machine_stack = 176,
      .context_machine_stack_size = 192,
      .thread_context = 48,
      .frame_size = 56,
      .body_lines = 112,
      .body_line_count = 128,
      .body_line_index = 136,
      .string_embedded_length = 16,
      .string_embedded_bytes = 24,
      .class_name = 152,
      .class_attached = 136,
      .singleton_flag = 0x2000,
      .last_operator_id = 171,
      .initial_symbol_count = 251}},
};

static bool find_layout(struct ruby *ruby)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        if (strcmp(layouts[i].version, ruby->interpreter.version) == 0) {
            ruby->at = layouts[i].at;
            return true;
        }
    }
    return false;
}

/*
 * The table that gives the names of methods is not exported. In the file it is a known count and
 * two null pointers, and which of the places that look so is the table shows once the program runs.
 */
static bool find_symbol_tables(struct ruby *ruby, const struct elf_file *file)
{
    GElf_Sym symbol;
    if (elf_file_find_symbol(file, SHT_SYMTAB, "ruby_global_symbols", &symbol)) {
        ruby->symbol_tables[0] = symbol.st_value;
        return true;
    }
    GElf_Shdr section;
    struct str data = elf_file_section_bytes(file, ".data", &section);
    size_t count = 0;
    for (size_t i = 0; i < data.len / WORD && count < RUBY_MOST_SYMBOL_TABLES; i++)
        if (bytes_u64_at(data, i) == ruby->at.initial_symbol_count && !bytes_u64_at(data, i + 1) &&
            !bytes_u64_at(data, i + 2))
            ruby->symbol_tables[count++] = section.sh_addr + i * WORD;
    return count;
}

static struct cursor exported_data(const struct elf_file *file, const char *name)
{
    GElf_Sym symbol;
    bool is_found = elf_file_find_symbol(file, SHT_DYNSYM, name, &symbol);
    return cursor_over(is_found ? elf_file_bytes_at(file, symbol.st_value) : STR(""));
}

struct interpreter *ruby_find_in(const struct elf_file *file)
{
    /* A program may have a copy of the library's data, but not of its functions. */
    GElf_Sym symbol;
    if (!elf_file_find_symbol(file, SHT_DYNSYM, "rb_iseq_eval", &symbol))
        return NULL;
    struct ruby *ruby = memory_new(struct ruby);
    struct interpreter *interpreter = &ruby->interpreter;
    struct cursor version = exported_data(file, "ruby_api_version");
    uint8_t major = (uint8_t)cursor_u32(&version);
    uint8_t minor = (uint8_t)cursor_u32(&version);
    if (major)
        snprintf(interpreter->version, sizeof interpreter->version, "%u.%u", major, minor);

    struct cursor patch_level = exported_data(file, "ruby_patchlevel");
    interpreter->has_huge_root_frames = major == 3 && minor < 3;
    if (!find_layout(ruby))
        interpreter->unreadable = "is not one of 3.1 to 4.0";
    else if ((int32_t)cursor_u32(&patch_level) < 0)
        interpreter->unreadable = "is a preview or a development build";
    else if (!find_symbol_tables(ruby, file) || !ruby_find_loop(interpreter, file, symbol.st_value))
        interpreter->unreadable = "is stripped, and built in a way that prec does not know";
    return interpreter;
}
