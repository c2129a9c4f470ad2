#include "runtime/v8_layout.h"

#include "base/cursor.h"
#include "symbol/symtab.h"

#include <stdio.h>

#define MAJOR_VERSION "_ZN2v88internal7Version6major_E"
#define MINOR_VERSION "_ZN2v88internal7Version6minor_E"
#define BYTECODE_SIZES "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"

static const struct v8_version versions[] = {
    {10, 2, .builtin_entry_size = 28, .code_flags = 48, .code_size = 40, .code_data = 16,
     .code_positions = 24, .regexp_kind = 3, .bytecode_positions = 32, .literals_index = 2,
     .function_scope_type = 2},
    {11, 3, .builtin_entry_size = 32, .code_stream = 32, .code_start = 40, .code_flags = 48,
     .code_size = 56, .code_data = 16, .code_positions = 24, .regexp_kind = 3,
     .bytecode_positions = 32, .literals_index = 2, .function_scope_type = 2},
    {12, 4, .builtin_entry_size = 12, .code_stream = 32, .code_start = 40, .code_flags = 48,
     .code_size = 52, .code_data = 8, .code_positions = 16, .regexp_kind = 3,
     .bytecode_positions = 24, .literals_index = 2, .function_scope_type = 2},
    {13, 6, .builtin_entry_size = 12, .code_stream = 32, .code_start = 40, .code_flags = 52,
     .code_size = 56, .code_data = 8, .code_positions = 16, .regexp_kind = 3,
     .bytecode_positions = 24, .literals_index = 3, .function_scope_type = 4,
     .has_scope_position_first = true, .has_maglev = true, .lacks_maglev_positions = true},
    {14, 1, .builtin_entry_size = 12, .code_stream = 32, .code_start = 40, .code_flags = 52,
     .code_size = 56, .code_data = 8, .code_positions = 16, .regexp_kind = 3,
     .bytecode_positions = 24, .literals_index = 3, .function_scope_type = 4,
     .has_scope_position_first = true, .has_two_position_flags = true, .has_maglev = true},
    {14, 6, .builtin_entry_size = 12, .code_stream = 32, .code_start = 40, .code_flags = 52,
     .code_size = 56, .code_data = 8, .code_positions = 16, .regexp_kind = 4,
     .bytecode_positions = 24, .literals_index = 3, .function_scope_type = 4,
     .has_scope_position_first = true, .has_two_position_flags = true, .has_maglev = true},
};

#define MEMBER(name) offsetof(struct v8_symbols, name)

/* A member's symbol ends in its type, which changes often, so each is known by its start. */
static const struct wanted_symbol {
    const char *start;
    size_t member;
    bool is_optional;
} wanted_symbols[] = {
    {"TaggedSizeLog2", MEMBER(tagged_size_log2)},
    {"CodeKindBaseline", MEMBER(baseline_kind)},
    {"class_JSFunction__shared__", MEMBER(closure_shared)},
    {"class_SharedFunctionInfo__name_or_scope_info__", MEMBER(shared_scope)},
    {"class_SharedFunctionInfo__script", MEMBER(shared_script)},
    {"class_BytecodeArray__data__", MEMBER(bytecode_data)},
    {"class_Code__instruction_start__uintptr_t", MEMBER(code_header_size), .is_optional = true},
    {"type_Map__", MEMBER(map_type)},
    {"type_JSFunction__", MEMBER(closure_type)},
    {"type_SharedFunctionInfo__", MEMBER(shared_type)},
    {"type_ScopeInfo__", MEMBER(scope_type)},
    {"type_Script__", MEMBER(script_type)},
    {"type_DebugInfo__", MEMBER(debug_info_type)},
    {"type_Code__", MEMBER(code_type)},
    {"type_BytecodeArray__", MEMBER(bytecode_type)},
    {"type_InterpreterData__", MEMBER(interpreter_data_type)},
    {"type_FeedbackVector__", MEMBER(feedback_vector_type)},
    {"type_SharedFunctionInfoWrapper__", MEMBER(shared_wrapper_type), .is_optional = true},
    {"frametype_WasmFrame", MEMBER(wasm_frame), .is_optional = true},
    {"frametype_WasmToJsFrame", MEMBER(wasm_to_js_frame), .is_optional = true},
    {"frametype_JsToWasmFrame", MEMBER(js_to_wasm_frame), .is_optional = true},
};

static uint32_t *member_of(struct v8_symbols *symbols, const struct wanted_symbol *wanted)
{
    return (uint32_t *)((char *)symbols + wanted->member);
}

static uint32_t value_at(const struct elf_file *file, uint64_t elf_address)
{
    struct cursor cursor = cursor_over(elf_file_bytes_at(file, elf_address));
    return cursor_u32(&cursor);
}

static void take_constant(struct v8_build *v8, struct str name, uint32_t value)
{
    for (size_t i = 0; i < COUNT_OF(wanted_symbols); i++)
        if (str_starts(name, str_from(wanted_symbols[i].start)))
            *member_of(&v8->symbols, &wanted_symbols[i]) = value;
}

/* What the symbols of a file have said so far. */
struct findings {
    struct v8_build *v8;
    const struct elf_file *file;
    struct v8_builtin_clues clues;
};

static void take_symbol(struct findings *found, const char *name, const GElf_Sym *symbol)
{
    struct v8_build *v8 = found->v8;
    if (strncmp(name, "v8dbg_", strlen("v8dbg_")) == 0)
        take_constant(v8, str_from(name + strlen("v8dbg_")),
                      value_at(found->file, symbol->st_value));
    else if (strcmp(name, MAJOR_VERSION) == 0)
        v8->version.major = value_at(found->file, symbol->st_value);
    else if (strcmp(name, MINOR_VERSION) == 0)
        v8->version.minor = value_at(found->file, symbol->st_value);
    else if (strcmp(name, BYTECODE_SIZES) == 0)
        v8->bytecode_sizes =
            str_head(elf_file_bytes_at(found->file, symbol->st_value), symbol->st_size);
    else
        v8_builtin_clues_take(&found->clues, name, symbol);
}

/* There are some 100,000, so they are passed over once. False if the file has no such section. */
static bool take_symbols(struct findings *found, const char *section_name)
{
    GElf_Shdr header;
    Elf *elf = found->file->elf;
    Elf_Scn *section = elf_file_section(found->file, section_name, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF)
            take_symbol(found, name, &symbol);
    }
    return data;
}

static bool find_version(struct v8_build *v8)
{
    struct v8_version *own = &v8->version;
    if (own->major && own->major <= UINT8_MAX && own->minor <= UINT8_MAX)
        snprintf(v8->build.version, sizeof v8->build.version, "%u.%u", own->major, own->minor);
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        if (versions[i].major == own->major && versions[i].minor == own->minor) {
            *own = versions[i];
            return true;
        }
    }
    return false;
}

/* NULL if the layout is known, or else why it is not. */
static const char *check_layout(struct v8_build *v8)
{
    if (!find_version(v8))
        return "is not that of node 18, 20, 22, 24, 25 or 26";
    for (size_t i = 0; i < COUNT_OF(wanted_symbols); i++)
        if (!wanted_symbols[i].is_optional && !*member_of(&v8->symbols, &wanted_symbols[i]))
            return "lacks some of the symbols that describe its layout";
    if (v8->symbols.tagged_size_log2 != (uint32_t)__builtin_ctz(V8_WORD))
        return "is built with pointer compression";
    return NULL;
}

static struct v8_build *add_builtins(struct v8_build *v8, struct findings *found)
{
    const v8_builtin_list *list = &found->clues.list;
    if (!list->count)
        v8_builtin_clues_follow(&found->clues, found->file, v8->version.builtin_entry_size,
                                !v8->version.code_stream);
    v8 = memory_resize(v8, 1, sizeof *v8 + list->count * sizeof *list->items);
    if (!v8_builtins_init(&v8->builtins, v8->builtin_items, &found->clues, found->file))
        v8->build.unreadable = "is stripped of the symbols that say where its builtins are";
    return v8;
}

struct vm_build *v8_find_in(const struct elf_file *file)
{
    GElf_Sym symbol;
    if (!elf_file_find_symbol(file, SHT_DYNSYM, "v8dbg_SmiTag", &symbol))
        return NULL;
    struct v8_build *v8 = memory_new(struct v8_build);
    struct findings found = {v8, file};
    if (!take_symbols(&found, ".symtab") || !found.clues.list.count)
        take_symbols(&found, ".dynsym");
    v8->build.unreadable = check_layout(v8);
    if (!v8->build.unreadable)
        v8 = add_builtins(v8, &found);
    array_deinit(&found.clues.list);
    return &v8->build;
}
