#include "runtime/v8_builtins.h"

#include "base/cursor.h"
#include "unwind/aarch64_scan.h"

enum {
    MOST_BUILTINS = 8192,
    BUILTIN_ALIGNMENT = 32,
    LONGEST_BUILTIN_NAME = 128,
    LONGEST_GETTER = 32,
    DATA_HEADER_SIZE = 24, /* three hashes come before the table of where each one is */
    METADATA_SIZE = 24     /* of an entry in the other table, which starts with the name */
};

void v8_builtin_clues_take(struct v8_builtin_clues *clues, const char *name, const GElf_Sym *symbol)
{
    if (strncmp(name, V8_BUILTIN_PREFIX, strlen(V8_BUILTIN_PREFIX)) == 0)
        array_push(&clues->list, (struct v8_builtin){symbol->st_value, (uint32_t)symbol->st_size,
                                                     .name = name + strlen(V8_BUILTIN_PREFIX)});
    else if (strcmp(name, "_ZN2v88internal23DefaultEmbeddedBlobCodeEv") == 0)
        clues->get_code = symbol->st_value;
    else if (strcmp(name, "_ZN2v88internal23DefaultEmbeddedBlobDataEv") == 0)
        clues->get_data = symbol->st_value;
    else if (strcmp(name, "_ZN2v88internal8Builtins4nameENS0_7BuiltinE") == 0)
        clues->get_name = symbol->st_value;
}

/* The linker leaves a pointer as an ELF address, for the loader to add the bias to. */
static uint64_t pointer_at(const struct elf_file *file, uint64_t elf_address)
{
    struct cursor cursor = cursor_over(elf_file_bytes_at(file, elf_address));
    return cursor_u64(&cursor);
}

static uint64_t x86_address_in(struct str code, uint64_t elf_address)
{
    for (struct str rest = code; rest.len; rest = str_skip(rest, 1)) {
        struct cursor cursor = cursor_over(rest);
        bool is_relative = str_take(&cursor.rest, STR("\x48\x8d\x05")); /* lea N(%rip),%rax */
        if (!is_relative && !str_take(&cursor.rest, STR("\xb8")) &&     /* mov $N,%eax */
            !str_take(&cursor.rest, STR("\x48\x8b\x04\xc5")))           /* mov N(,%rax,8),%rax */
            continue;
        int64_t number = (int32_t)cursor_u32(&cursor);
        return (uint64_t)number + (is_relative ? elf_address + code.len - cursor.rest.len : 0);
    }
    return 0;
}

/* adrp gives the page, and an add the rest, unless a load takes it all from the GOT. */
static uint64_t aarch64_address_in(const struct elf_file *file, struct str code,
                                   uint64_t elf_address)
{
    const uint64_t page_size = 4 * KIB;
    uint64_t page = 0;
    uint32_t page_register = 0;
    for (size_t at = 0; at < code.len; at += AARCH64_INSTRUCTION_SIZE) {
        uint32_t instruction = aarch64_instruction_at(code, at);
        uint64_t immediate = instruction >> 10 & 0xfff;
        bool uses_page = page && (instruction >> 5 & 31) == page_register;
        if ((instruction & 0x9f000000) == 0x90000000) { /* adrp */
            int64_t pages =
                (int64_t)((int32_t)(instruction << 8) >> 13) * 4 + (instruction >> 29 & 3);
            page = ((elf_address + at) / page_size + (uint64_t)pages) * page_size;
            page_register = instruction & 31;
        } else if (uses_page && (instruction & 0xffc00000) == 0x91000000) { /* add */
            return page + immediate;
        } else if (uses_page && (instruction & 0xffc00000) == 0xf9400000) { /* ldr */
            return pointer_at(file, page + immediate * sizeof(uint64_t));
        }
    }
    return 0;
}

/* The first address that a function names, or 0. */
static uint64_t address_in(const struct elf_file *file, uint64_t function)
{
    struct str code = str_head(elf_file_bytes_at(file, function), function ? LONGEST_GETTER : 0);
    return file->header.e_machine == EM_AARCH64 ? aarch64_address_in(file, code, function)
                                                : x86_address_in(code, function);
}

/* NULL unless there is an identifier there. */
static const char *name_at(const struct elf_file *file, uint64_t elf_address)
{
    struct str text = str_head(elf_file_bytes_at(file, elf_address), LONGEST_BUILTIN_NAME);
    size_t len = 0;
    while (len < text.len && char_is_word(text.ptr[len]))
        len++;
    return len && len < text.len && !text.ptr[len] ? text.ptr : NULL;
}

/* Neither table says how long it is, so they end where either stops making sense. */
void v8_builtin_clues_follow(struct v8_builtin_clues *clues, const struct elf_file *file,
                             size_t entry_size, bool is_indirect)
{
    uint64_t code = address_in(file, clues->get_code), data = address_in(file, clues->get_data);
    uint64_t metadata = address_in(file, clues->get_name);
    if (!code || !data || !metadata)
        return;
    code = is_indirect ? pointer_at(file, code) : code;
    data = is_indirect ? pointer_at(file, data) : data;
    clues->were_followed = true;
    size_t room = elf_file_bytes_at(file, code).len;
    for (size_t i = 0; i < MOST_BUILTINS; i++) {
        struct cursor entry =
            cursor_over(elf_file_bytes_at(file, data + DATA_HEADER_SIZE + i * entry_size));
        uint64_t offset = cursor_u32(&entry);
        uint32_t size = cursor_u32(&entry);
        const char *name = name_at(file, pointer_at(file, metadata + i * METADATA_SIZE));
        if (!name || !size || offset % BUILTIN_ALIGNMENT || offset + size > room)
            return;
        array_push(&clues->list, (struct v8_builtin){code + offset, size, .name = name});
    }
}

static bool starts_with_any(struct str name, const char *const *starts)
{
    for (; *starts; starts++)
        if (str_starts(name, str_from(*starts)))
            return true;
    return false;
}

static enum v8_role role_of(struct str name)
{
    static const char *const interpreters[] = {"InterpreterEntryTrampoline", "InterpreterEnterAt",
                                               "BaselineOrInterpreterEnterAt", NULL};
    static const char *const glue[] = {"AdaptorWithBuiltinExitFrame",
                                       "Baseline",
                                       "CEntry",
                                       "Call",
                                       "Construct",
                                       "ContinueTo",
                                       "DirectCEntry",
                                       "FunctionPrototypeApply",
                                       "FunctionPrototypeCall",
                                       "GenericJSToWasmWrapper",
                                       "Interpreter",
                                       "JSBuiltinsConstructStub",
                                       "JSConstruct",
                                       "JSEntry",
                                       "JSRunMicrotasksEntry",
                                       "JSToWasm",
                                       "Maglev",
                                       "ReflectApply",
                                       "ReflectConstruct",
                                       "ResumeGeneratorTrampoline",
                                       "RunMicrotasksTrampoline",
                                       "WasmCEntry",
                                       "WasmToJsWrapper",
                                       NULL};
    if (str_ends(name, STR("Handler")))
        return V8_HANDLER;
    if (str_starts(name, STR("DeoptimizationEntry")))
        return V8_DEOPTIMISER;
    if (starts_with_any(name, interpreters))
        return V8_INTERPRETER;
    return starts_with_any(name, glue) ? V8_GLUE : V8_WORKER;
}

bool v8_builtins_init(struct v8_builtins *builtins, struct v8_builtin *items,
                      struct v8_builtin_clues *clues, const struct elf_file *file)
{
    size_t count = clues->list.count;
    if (!count)
        return false;
    array_sort(&clues->list, array_compare_keys);
    for (size_t i = 0; i < count; i++) {
        items[i] = clues->list.items[i];
        items[i].role = role_of(str_from(items[i].name));
    }
    uint64_t start = items[0].start, size = items[count - 1].start + items[count - 1].size - start;
    *builtins = (struct v8_builtins){
        items, count, start, str_head(elf_file_bytes_at(file, start), size), !clues->were_followed};
    return builtins->code.len == size;
}

const struct v8_builtin *v8_builtins_find(const struct v8_builtins *builtins, uint64_t elf_address)
{
    return elf_address - builtins->start < builtins->code.len
               ? &builtins->items[array_upper_bound(builtins, elf_address) - 1]
               : NULL;
}
