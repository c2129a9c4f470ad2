#include "runtime/go_table.h"

#include "base/cursor.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define NO_DATA UINT32_MAX

enum {
    FLAG_WRITES_SP = 2,
    INLINED_CALLS_INDEX = 2, /* among a function's codes */
    INLINE_TREE_INDEX = 3,   /* among its data */
    TREES_TO_CHECK = 16
};

/* Eight words follow it. */
struct header {
    uint32_t magic;
    uint8_t padding[2], instruction_size, word_size;
};

/* One more than there are functions follow each other. */
struct entry {
    uint32_t start;
    uint32_t record_at;
};

/* After it come a line number since 1.20, the tail, and offsets: of codes, and then of data. */
struct record_head {
    uint32_t start, name, argument_size, defer_return;
    uint32_t frame_sizes, files, lines, code_count, unit;
};

struct record_tail {
    uint8_t kind, flags, padding, data_count;
};

struct inlined_call {
    const char *name;
    uint32_t call_site; /* from the function's start: an instruction that has the call's line */
};

/* A run-length code: each pair of numbers is a change of the value, and for how long it holds. */
struct runs {
    struct cursor cursor;
    unsigned instruction_size;
    uint64_t start, end; /* of the run in hand */
    uint32_t value;      /* -1 where there is none */
};

static uint64_t read_word(struct cursor *cursor, unsigned size)
{
    return size == sizeof(uint64_t) ? cursor_u64(cursor) : cursor_u32(cursor);
}

static uint32_t u32_at(struct str array, uint64_t index, uint32_t otherwise)
{
    struct cursor cursor = cursor_over(str_skip(array, index * sizeof(uint32_t)));
    uint32_t value = cursor_u32(&cursor);
    return cursor.overrun ? otherwise : value;
}

/* NULL if the offset is out of bounds. `strings` ends with a NUL. */
static const char *string_at(struct str strings, uint32_t offset)
{
    return offset < strings.len ? strings.ptr + offset : NULL;
}

static struct str strings_between(struct str bytes, uint64_t start, uint64_t end)
{
    struct str strings = str_skip(str_head(bytes, end), start);
    const char *last_nul = str_find_last(strings, '\0');
    return last_nul ? str_between(strings.ptr, last_nul + 1) : STR("");
}

bool go_table_init(struct go_table *table, struct str bytes)
{
    enum {
        FUNCTION_COUNT,
        NAMES = 3,
        UNITS,
        FILES,
        VALUES,
        FUNCTIONS,
        WORDS
    };
    struct header header;
    struct cursor cursor = cursor_over(bytes);
    cursor_copy(&cursor, &header, sizeof header);
    if ((header.magic != MAGIC_1_18 && header.magic != MAGIC_1_20) || header.padding[0] ||
        header.padding[1] || !header.instruction_size ||
        (header.word_size != sizeof(uint32_t) && header.word_size != sizeof(uint64_t)))
        return false;
    uint64_t words[WORDS];
    for (size_t i = 0; i < WORDS; i++)
        words[i] = read_word(&cursor, header.word_size);
    *table = (struct go_table){
        .is_1_18 = header.magic == MAGIC_1_18,
        .instruction_size = header.instruction_size,
        .word_size = header.word_size,
        .function_count = words[FUNCTION_COUNT],
        .names = strings_between(bytes, words[NAMES], words[UNITS]),
        .units = str_skip(str_head(bytes, words[FILES]), words[UNITS]),
        .files = strings_between(bytes, words[FILES], words[VALUES]),
        .values = str_skip(str_head(bytes, words[FUNCTIONS]), words[VALUES]),
        .functions = str_skip(bytes, words[FUNCTIONS]),
    };
    return !cursor.overrun && table->names.len && table->function_count &&
           table->function_count < table->functions.len / sizeof(struct entry);
}

static struct entry entry_at(const struct go_table *table, uint64_t index)
{
    struct entry entry;
    struct cursor cursor = cursor_over(str_skip(table->functions, index * sizeof entry));
    cursor_copy(&cursor, &entry, sizeof entry);
    return entry;
}

uint32_t go_table_start_of(const struct go_table *table, uint64_t index)
{
    return entry_at(table, index).start;
}

bool go_table_function(const struct go_table *table, uint64_t index, struct go_function *function)
{
    struct entry entry = entry_at(table, index);
    struct record_head head;
    struct record_tail tail;
    struct cursor cursor = cursor_over(str_skip(table->functions, entry.record_at));
    cursor_copy(&cursor, &head, sizeof head);
    if (!table->is_1_18)
        cursor_u32(&cursor);
    cursor_copy(&cursor, &tail, sizeof tail);
    struct str codes = cursor_array(&cursor, head.code_count, sizeof(uint32_t));
    struct str data = cursor_array(&cursor, tail.data_count, sizeof(uint32_t));
    *function = (struct go_function){
        .name = string_at(table->names, head.name),
        .start = table->text_address + entry.start,
        .end = table->text_address + go_table_start_of(table, index + 1),
        .writes_sp = tail.flags & FLAG_WRITES_SP,
        .frame_sizes = head.frame_sizes,
        .files = head.files,
        .lines = head.lines,
        .inlined_calls = u32_at(codes, INLINED_CALLS_INDEX, 0),
        .unit = head.unit,
        .inline_tree = u32_at(data, INLINE_TREE_INDEX, NO_DATA),
    };
    return !cursor.overrun && function->name && function->start < function->end;
}

bool go_table_function_at(const struct go_table *table, uint64_t address,
                          struct go_function *function)
{
    uint64_t low = 0;
    for (uint64_t high = table->function_count; high - low > 1;) {
        uint64_t middle = low + (high - low) / 2;
        if (go_table_start_of(table, middle) <= address - table->text_address)
            low = middle;
        else
            high = middle;
    }
    return go_table_function(table, low, function) && address >= function->start &&
           address < function->end;
}

static struct runs runs_of(const struct go_table *table, const struct go_function *function,
                           uint32_t code)
{
    return (struct runs){cursor_over(code ? str_skip(table->values, code) : STR("")),
                         table->instruction_size, 0, function->start, UINT32_MAX};
}

static bool next_run(struct runs *runs)
{
    uint32_t change = (uint32_t)cursor_varint(&runs->cursor);
    /* Only the first run can leave the value as it is. */
    if (!change && runs->start)
        return false;
    runs->value += change & 1 ? ~(change >> 1) : change >> 1;
    runs->start = runs->end;
    runs->end += cursor_varint(&runs->cursor) * runs->instruction_size;
    return !runs->cursor.overrun;
}

/* Negative if there is none. */
static int32_t value_at(const struct go_table *table, const struct go_function *function,
                        uint32_t code, uint64_t address)
{
    for (struct runs runs = runs_of(table, function, code); next_run(&runs);)
        if (address < runs.end)
            return (int32_t)runs.value;
    return -1;
}

bool go_table_frame_at(const struct go_table *table, const struct go_function *function,
                       uint64_t address, struct go_frame *frame)
{
    int32_t size = value_at(table, function, function->frame_sizes, address);
    *frame = (struct go_frame){(uint32_t)size};
    struct runs runs = runs_of(table, function, function->frame_sizes);
    while (!frame->first_size && next_run(&runs)) {
        frame->first_size = runs.value;
        frame->made_at = runs.start;
    }
    return size >= 0;
}

static bool read_inlined_call(const struct go_table *table, const struct go_function *function,
                              int32_t index, struct inlined_call *call)
{
    const size_t size = table->is_1_18 ? 20 : 16;
    const size_t name_at = table->is_1_18 ? 12 : 4;
    struct str tree = str_skip(table->function_data, function->inline_tree);
    struct cursor cursor = cursor_over(str_skip(tree, (size_t)index * size + name_at));
    call->name = string_at(table->names, cursor_u32(&cursor));
    call->call_site = cursor_u32(&cursor);
    return !cursor.overrun && call->name && call->call_site < function->end - function->start;
}

/* The first call in a tree has a name of its own, and is made by the function itself. */
static bool has_plausible_tree(const struct go_table *table, const struct go_function *function)
{
    struct inlined_call call;
    return read_inlined_call(table, function, 0, &call) && call.name != table->names.ptr &&
           call.name[-1] == '\0' &&
           value_at(table, function, function->inlined_calls, function->start + call.call_site) < 0;
}

bool go_table_fits_function_data(const struct go_table *table, struct str function_data)
{
    struct go_table trial = *table;
    trial.function_data = function_data;
    size_t checked = 0, plausible = 0;
    struct go_function function;
    for (uint64_t i = 0; i < table->function_count && checked < TREES_TO_CHECK; i++) {
        if (go_table_function(table, i, &function) && function.inline_tree != NO_DATA) {
            checked++;
            plausible += has_plausible_tree(&trial, &function);
        }
    }
    return plausible > checked / 2;
}

static void set_line(const struct go_table *table, const struct go_function *function,
                     uint64_t address, struct source_call *call)
{
    int32_t file = value_at(table, function, function->files, address);
    int32_t line = value_at(table, function, function->lines, address);
    if (file < 0 || line < 0)
        return;
    uint32_t name_at = u32_at(table->units, (uint64_t)function->unit + (uint32_t)file, NO_DATA);
    call->file = string_at(table->files, name_at);
    call->line = (unsigned)line;
}

void go_table_find_calls(const struct go_table *table, const struct go_function *function,
                         uint64_t address, bool with_lines, source_calls *calls)
{
    calls->count = 0;
    struct inlined_call inlined;
    int32_t index = value_at(table, function, function->inlined_calls, address);
    /* A call comes after its caller in the tree, so this ends. */
    for (int32_t callee = INT32_MAX;
         index >= 0 && index < callee && read_inlined_call(table, function, index, &inlined);) {
        array_push(calls, (struct source_call){inlined.name});
        if (with_lines)
            set_line(table, function, address, &array_last(calls));
        address = function->start + inlined.call_site;
        callee = index;
        index = value_at(table, function, function->inlined_calls, address);
    }
    array_push(calls, (struct source_call){function->name});
    /* In an inlined call that could not be read, the line is not this function's. */
    if (with_lines && index < 0)
        set_line(table, function, address, &array_last(calls));
}
