#include "runtime/cpython_layout.h"

#include "base/cursor.h"
#include "symbol/symtab.h"

#include <stdio.h>

#define RUNTIME_SECTION ".PyRuntime"
#define COOKIE "xdebugpy"
enum {
    OLDEST = 9,
    FIRST_TO_PUBLISH = 13,
    WORD = sizeof(uint64_t),
    LARGEST_OFFSET = 1 << 20
};

static const struct cpython_layout unpublished[FIRST_TO_PUBLISH] = {
    [9] = {.runtime_interpreters = 32,
           .interpreter_threads = 8,
           .thread_next = 8,
           .thread_pthread = 176,
           .thread_frame = 24,
           .frame_previous = 24,
           .frame_code = 32,
           .frame_globals = 48,
           .frame_instruction = 104,
           .code_file = 104,
           .code_name = 112,
           .code_first_line = 40,
           .code_lines = 120,
           .object_type = 8},
    [10] = {.runtime_interpreters = 32,
            .interpreter_threads = 8,
            .thread_next = 8,
            .thread_pthread = 176,
            .thread_frame = 24,
            .frame_previous = 24,
            .frame_code = 32,
            .frame_globals = 48,
            .frame_instruction = 96,
            .code_file = 104,
            .code_name = 112,
            .code_first_line = 40,
            .code_lines = 120,
            .object_type = 8},
    [11] = {.runtime_interpreters = 40,
            .interpreter_threads = 16,
            .thread_next = 8,
            .thread_pthread = 152,
            .thread_tid = 160,
            .thread_frame = 56,
            .cframe_frame = 8,
            .cframe_previous = 16,
            .frame_previous = 48,
            .frame_code = 32,
            .frame_globals = 8,
            .frame_instruction = 56,
            .frame_owner = 69,
            .code_file = 112,
            .code_name = 120,
            .code_qualified_name = 128,
            .code_first_line = 72,
            .code_lines = 136,
            .code_instructions = 184,
            .object_type = 8},
    [12] = {.runtime_interpreters = 40,
            .interpreter_threads = 72,
            .thread_next = 8,
            .thread_pthread = 136,
            .thread_tid = 144,
            .thread_frame = 56,
            .cframe_previous = 8,
            .frame_previous = 8,
            .frame_globals = 24,
            .frame_instruction = 56,
            .frame_owner = 70,
            .code_file = 112,
            .code_name = 120,
            .code_qualified_name = 128,
            .code_first_line = 68,
            .code_lines = 136,
            .code_instructions = 192,
            .object_type = 8},
};

/*
 * The published table is words in sections, each of which starts with the size of its structure.
 * Every version has added words and sections, and none says where they are. So the sections are
 * found by what their first words are like, which has not changed.
 */
enum published_word {
    AT_VERSION = 1,
    AT_FREE_THREADED = 2,
    AT_INTERPRETERS = 5,
    AT_INTERPRETER_NEXT = 8,
    AT_INTERPRETER_THREADS = 9,
    PUBLISHED_WORDS = 256
};
enum thread_word {
    THREAD_PREVIOUS = 1,
    THREAD_NEXT,
    THREAD_INTERPRETER,
    THREAD_FRAME
};
enum id_word {
    ID_PTHREAD,
    ID_TID,
    ID_CHUNK,
    ID_STATUS
};
enum frame_word {
    FRAME_PREVIOUS = 1,
    FRAME_CODE,
    FRAME_INSTRUCTION,
    FRAME_OWNER = 5,
    FRAME_COPY = 7
};
enum code_word {
    CODE_FILE = 1,
    CODE_NAME,
    CODE_QUALIFIED,
    CODE_LINES,
    CODE_FIRST_LINE,
    CODE_INSTRUCTIONS = 9,
    CODE_COPIES
};
enum object_word {
    OBJECT_SIZE,
    OBJECT_TYPE
};

struct published {
    uint32_t words[PUBLISHED_WORDS + CODE_COPIES + 1];
    size_t at; /* PUBLISHED_WORDS once a search has failed */
};

static bool is_thread(const uint32_t *words)
{
    return words[THREAD_PREVIOUS] == 0 && words[THREAD_NEXT] == WORD &&
           words[THREAD_INTERPRETER] == 2 * WORD;
}

static bool is_thread_ids(const uint32_t *words)
{
    return words[ID_TID] == words[ID_PTHREAD] + WORD && words[ID_CHUNK] > words[ID_TID] &&
           words[ID_STATUS] < words[ID_PTHREAD];
}

static bool is_frame(const uint32_t *words)
{
    return words[FRAME_PREVIOUS] == WORD && words[FRAME_CODE] == 0 &&
           words[FRAME_INSTRUCTION] < words[0] && words[FRAME_OWNER] < words[0];
}

static bool is_code(const uint32_t *words)
{
    return words[CODE_NAME] == words[CODE_FILE] + WORD &&
           words[CODE_QUALIFIED] == words[CODE_NAME] + WORD &&
           words[CODE_LINES] > words[CODE_QUALIFIED] && words[CODE_LINES] < words[0] &&
           words[0] <= CPYTHON_LARGEST_CODE_HEADER - WORD;
}

static bool is_object(const uint32_t *words)
{
    return words[OBJECT_SIZE] == words[OBJECT_TYPE] + WORD && words[OBJECT_TYPE] <= 3 * WORD;
}

static const uint32_t *find_next(struct published *table, bool (*is_wanted)(const uint32_t *words))
{
    while (table->at < PUBLISHED_WORDS && !is_wanted(table->words + ++table->at))
        continue;
    return table->words + table->at;
}

static bool read_published(struct cpython_layout *layout, unsigned minor, struct str bytes)
{
    struct published table = {.at = AT_INTERPRETER_THREADS};
    for (size_t i = 0; i < PUBLISHED_WORDS; i++)
        table.words[i] = (uint32_t)(bytes_u64_at(bytes, i) % LARGEST_OFFSET);
    const uint32_t *thread = find_next(&table, is_thread);
    const uint32_t *ids = find_next(&table, is_thread_ids);
    const uint32_t *frame = find_next(&table, is_frame);
    const uint32_t *code = find_next(&table, is_code);
    const uint32_t *object = find_next(&table, is_object);
    bool has_copies = table.words[AT_FREE_THREADED] && minor > FIRST_TO_PUBLISH;
    *layout = (struct cpython_layout){.runtime_interpreters = table.words[AT_INTERPRETERS],
                                      .interpreter_next = table.words[AT_INTERPRETER_NEXT],
                                      .interpreter_threads = table.words[AT_INTERPRETER_THREADS],
                                      .thread_next = thread[THREAD_NEXT],
                                      .thread_pthread = ids[ID_PTHREAD],
                                      .thread_tid = ids[ID_TID],
                                      .thread_frame = thread[THREAD_FRAME],
                                      .frame_previous = frame[FRAME_PREVIOUS],
                                      .frame_code = frame[FRAME_CODE],
                                      .frame_globals = frame[FRAME_PREVIOUS] + 2 * WORD,
                                      .frame_instruction = frame[FRAME_INSTRUCTION],
                                      .frame_owner = frame[FRAME_OWNER],
                                      .frame_copy_index = has_copies ? frame[FRAME_COPY] : 0,
                                      .code_file = code[CODE_FILE],
                                      .code_name = code[CODE_NAME],
                                      .code_qualified_name = code[CODE_QUALIFIED],
                                      .code_first_line = code[CODE_FIRST_LINE],
                                      .code_lines = code[CODE_LINES],
                                      .code_instructions = code[CODE_INSTRUCTIONS],
                                      .code_copies = has_copies ? code[CODE_COPIES] : 0,
                                      .object_type = object[OBJECT_TYPE]};
    return str_starts(bytes, STR(COOKIE)) && table.at < PUBLISHED_WORDS &&
           layout->object_type < layout->code_file;
}

/* These follow from the size of an object's header. */
static void add_basic_types(struct cpython_layout *layout, unsigned minor)
{
    uint32_t header = layout->object_type + WORD;
    bool has_wchar_copy = minor < 12;
    layout->type_name = header + WORD;
    layout->dict_keys = layout->bytes_data = layout->string_state = header + 2 * WORD;
    layout->bytes_size = layout->string_length = header;
    layout->string_ascii_data = header + (has_wchar_copy ? 4U : 3U) * WORD;
    layout->string_wide_data = header + (has_wchar_copy ? 7U : 5U) * WORD;
    layout->string_kind_shift = layout->code_copies ? 8 : 2;
}

bool cpython_find_layout(struct cpython_layout *layout, unsigned minor, struct str runtime)
{
    if (minor < FIRST_TO_PUBLISH)
        *layout = unpublished[minor];
    else if (!read_published(layout, minor, runtime))
        return false;
    add_basic_types(layout, minor);
    return minor >= OLDEST;
}

/* A program that has CPython linked in need not export it. 0 if there is no such symbol. */
static uint64_t address_of(const struct elf_file *file, const char *name)
{
    GElf_Sym symbol;
    bool is_found = elf_file_find_symbol(file, SHT_DYNSYM, name, &symbol) ||
                    elf_file_find_symbol(file, SHT_SYMTAB, name, &symbol);
    return is_found ? symbol.st_value : 0;
}

/* 0 if it is before 3.9, or cannot be told. */
static unsigned find_minor_version(const struct elf_file *file, struct str runtime)
{
    const unsigned minor_shift = 16;
    uint64_t version = address_of(file, "Py_Version");
    if (str_starts(runtime, STR(COOKIE)))
        return (uint8_t)(bytes_u64_at(runtime, AT_VERSION) >> minor_shift);
    if (version)
        return (uint8_t)(bytes_u64_at(elf_file_bytes_at(file, version), 0) >> minor_shift);
    /* Earlier versions do not say. Each of these functions was new in one. */
    if (address_of(file, "PyGC_Enable"))
        return 10;
    return address_of(file, "PyFrame_GetBack") ? 9 : 0;
}

struct interpreter *cpython_find_in(const struct elf_file *file)
{
    GElf_Sym symbol;
    GElf_Shdr section;
    bool has_section = elf_file_section(file, RUNTIME_SECTION, &section);
    if (!has_section && !elf_file_find_symbol(file, SHT_DYNSYM, "PyEval_EvalFrameEx", &symbol))
        return NULL;
    struct cpython *python = memory_new(struct cpython);
    struct interpreter *interpreter = &python->interpreter;
    python->runtime = has_section ? section.sh_addr : address_of(file, "_PyRuntime");
    struct str runtime = elf_file_bytes_at(file, python->runtime);
    python->minor = find_minor_version(file, runtime);
    if (python->minor)
        snprintf(interpreter->version, sizeof interpreter->version, "3.%u", python->minor % 256);

    if (!python->minor)
        interpreter->unreadable = has_section ? "is built in with no symbols" : "is older than 3.9";
    else if (!cpython_find_layout(&python->at, python->minor, runtime))
        interpreter->unreadable = "does not publish its layout in a form that prec knows";
    else if (python->minor < FIRST_TO_PUBLISH && address_of(file, "_Py_ForgetReference"))
        interpreter->unreadable = "is built with Py_TRACE_REFS";
    return interpreter;
}
