#include "runtime/jit_code.h"

#include "base/cursor.h"
#include "base/memory.h"

#include <sys/param.h>

enum {
    PAGE_BITS = 12,
    PAGE_BYTES = 1 << PAGE_BITS,
    FEWEST_LINKS_TO_PRUNE = 8,
    GROWTH_BETWEEN_PRUNINGS = 8, /* of a page's list: one part in this many */
    MOST_PAGES = 256,
    LOOKS_THAT_SHOW_DATA = 5
};
enum {
    DUMP_MAGIC = 0x4a695444,
    DUMP_HEADER_SIZE = 40,
    FLAG_CPU_COUNTER = 1,
    RECORD_HEADER_SIZE = 16
};
enum {
    RECORD_LOAD = 0,
    RECORD_MOVE = 1,
    RECORD_DEBUG_INFO = 2
};

struct jit_link {
    struct jit_function *function;
    struct jit_link *next;
};

struct jit_page {
    struct jit_link *latest_first;
    size_t count, count_after_pruning;
    uint64_t unmapped_by_ns; /* 0 unless it was found to be, since its latest function */
    unsigned times_found_as_data;
    bool was_found_as_code;
};

static void prepend(struct jit_link **list, struct jit_function *function)
{
    struct jit_link *link = memory_new(struct jit_link);
    *link = (struct jit_link){function, *list};
    *list = link;
    function->links++;
}

static void remove_first(struct jit_link **list)
{
    struct jit_link *link = *list;
    *list = link->next;
    if (--link->function->links == 0)
        free(link->function);
    free(link);
}

static void prune(const struct jit_code *code, struct jit_page *page, uint64_t page_start)
{
    bool is_covered[PAGE_BYTES] = {0};
    for (struct jit_link **list = &page->latest_first; *list;) {
        const struct jit_function *function = (*list)->function;
        size_t from = MAX(function->start, page_start) - page_start;
        size_t size = MIN(function->start + function->size - page_start, PAGE_BYTES) - from;
        bool is_latest = list == &page->latest_first;
        if (!is_latest && !memchr(is_covered + from, false, size)) {
            remove_first(list);
            page->count--;
            continue;
        }
        if (function->time <= code->earliest_lookup &&
            (!code->seen_dump_header || code->earliest_lookup))
            memset(is_covered + from, true, size);
        list = &(*list)->next;
    }
    page->count_after_pruning = page->count;
}

static void add_to_page(struct jit_code *code, uint64_t number, struct jit_function *function)
{
    struct jit_page *page = table_get(&code->pages, number).pointer;
    if (!page)
        table_add(&code->pages, number, TABLE_POINTER(page = memory_new(struct jit_page)));
    prepend(&page->latest_first, function);
    page->unmapped_by_ns = 0;
    size_t added = ++page->count - page->count_after_pruning;
    if (added >= page->count_after_pruning / GROWTH_BETWEEN_PRUNINGS + FEWEST_LINKS_TO_PRUNE)
        prune(code, page, number << PAGE_BITS);
}

static void add_function(struct jit_code *code, struct jit_function given)
{
    if (!given.size || !given.name.len || given.start + given.size < given.start)
        return;
    size_t lines_size = given.line_count * sizeof *given.lines;
    struct jit_function *function =
        memory_resize(NULL, 1, sizeof *function + lines_size + given.name.len);
    *function = given;
    if (lines_size)
        function->lines = memcpy(function + 1, given.lines, lines_size);
    function->name.ptr =
        memcpy((char *)(function + 1) + lines_size, given.name.ptr, given.name.len);
    function->serial = ++code->functions_added;

    uint64_t first = given.start >> PAGE_BITS;
    uint64_t last = (given.start + given.size - 1) >> PAGE_BITS;
    if (last - first >= MOST_PAGES) {
        prepend(&code->huge, function);
        return;
    }
    uint64_t page = first;
    do
        add_to_page(code, page, function);
    while (page++ != last);
}

static bool take_number(struct str *line, uint64_t *value)
{
    struct str word = str_take_word(line);
    str_take(&word, STR("0x"));
    return str_take_hex(&word, value) && !word.len;
}

/* 7f1c2c0a5e20 1c8 JS:*simmer /srv/hot.js:1:16 */
size_t jit_code_add_map(struct jit_code *code, struct str bytes)
{
    const char *newline = str_find_last(bytes, '\n');
    size_t whole = newline ? (size_t)(newline + 1 - bytes.ptr) : 0;
    for (struct str rest = str_head(bytes, whole); rest.len;) {
        struct str line = str_take_until(&rest, '\n');
        struct jit_function function = {0};
        if (take_number(&line, &function.start) && take_number(&line, &function.size)) {
            function.name = str_trim(line);
            add_function(code, function);
        }
    }
    return whole;
}

static void add_record(struct jit_code *code, uint32_t kind, struct cursor body)
{
    struct jit_function function = {.time = cursor_u64(&body)};
    if (kind == RECORD_DEBUG_INFO)
        jit_lines_read(&code->lines, body);
    cursor_bytes(&body, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* pid, tid, vma */
    function.start = cursor_u64(&body);
    if (kind == RECORD_LOAD) {
        function.size = cursor_u64(&body);
        cursor_u64(&body); /* index */
        function.name = cursor_string(&body);
        function.lines = jit_lines_take(&code->lines, function.start, &function.line_count);
    } else if (kind == RECORD_MOVE) {
        const struct jit_function *old = jit_code_find(code, function.start, function.time);
        function.start = cursor_u64(&body);
        function.size = cursor_u64(&body);
        function.name = old ? old->name : STR("");
        function.lines = old ? old->lines : NULL;
        function.line_count = old ? old->line_count : 0;
    }
    if (function.time > code->times.latest)
        code->times.latest = function.time;
    if (!code->times.first && function.name.len)
        code->times.first = function.time;
    if (!body.overrun)
        add_function(code, function);
}

static void take_header(struct jit_code *code, struct cursor rest)
{
    cursor_u32(&rest); /* machine */
    jit_lines_note_padding(&code->lines, cursor_u32(&rest));
    cursor_u32(&rest); /* pid */
    code->times.header = cursor_u64(&rest);
    code->times.is_cpu_counter = cursor_u64(&rest) & FLAG_CPU_COUNTER;
    code->seen_dump_header = true;
}

size_t jit_code_add_dump(struct jit_code *code, struct str bytes)
{
    struct str rest = bytes;
    for (;;) {
        struct cursor cursor = cursor_over(rest);
        uint32_t kind = cursor_u32(&cursor);
        if (!code->seen_dump_header)
            cursor_u32(&cursor); /* version */
        uint32_t size = cursor_u32(&cursor);
        bool is_sound = code->seen_dump_header ? size >= RECORD_HEADER_SIZE
                                               : kind == DUMP_MAGIC && size >= DUMP_HEADER_SIZE;
        if (cursor.overrun || !is_sound || size > rest.len)
            return bytes.len - rest.len;
        if (code->seen_dump_header)
            add_record(code, kind, cursor_over(str_head(cursor.rest, size - 2 * sizeof(uint32_t))));
        else
            take_header(code, cursor);
        rest = str_skip(rest, size);
    }
}

static void destroy_page(struct jit_page *page)
{
    while (page->latest_first)
        remove_first(&page->latest_first);
    free(page);
}

/*
 * V8 lists its bytecode too. That lies all over its heap, where little would ever cover it. One
 * look is not enough, as a JIT may take away a page's right to execute while it writes there.
 */
static bool proves_to_be_data(struct jit_page *page, const struct maps_line *line)
{
    page->was_found_as_code |= line->map.is_code;
    return !page->was_found_as_code && ++page->times_found_as_data >= LOOKS_THAT_SHOW_DATA;
}

void jit_code_forget_dead_pages(struct jit_code *code, const maps_lines *mapped, uint64_t now_ns,
                                uint64_t needed_from_ns)
{
    struct table kept = {0};
    table_each (slot, &code->pages) {
        struct jit_page *page = slot->value.pointer;
        const struct maps_line *line = maps_find(mapped, slot->key << PAGE_BITS);
        if (line)
            page->unmapped_by_ns = 0;
        else if (!page->unmapped_by_ns)
            page->unmapped_by_ns = now_ns;
        if (line ? proves_to_be_data(page, line) : page->unmapped_by_ns < needed_from_ns)
            destroy_page(page);
        else
            table_add(&kept, slot->key, slot->value);
    }
    table_deinit(&code->pages);
    code->pages = kept;
}

static const struct jit_function *find_in(const struct jit_link *link, uint64_t address,
                                          uint64_t time)
{
    /* A JIT may tell of a function only after it has begun to run. */
    const struct jit_function *earliest = NULL;
    for (; link; link = link->next) {
        if (address - link->function->start >= link->function->size)
            continue;
        earliest = link->function;
        if (earliest->time <= time)
            break;
    }
    return earliest;
}

const struct jit_function *jit_code_find(const struct jit_code *code, uint64_t address,
                                         uint64_t time)
{
    const struct jit_page *page = table_get(&code->pages, address >> PAGE_BITS).pointer;
    const struct jit_function *function = page ? find_in(page->latest_first, address, time) : NULL;
    return function ? function : find_in(code->huge, address, time);
}

const struct jit_function *jit_code_find_only(const struct jit_code *code, uint64_t address,
                                              bool *is_ambiguous)
{
    const struct jit_page *page = table_get(&code->pages, address >> PAGE_BITS).pointer;
    const struct jit_function *latest = jit_code_find(code, address, UINT64_MAX);
    const struct jit_link *lists[] = {page ? page->latest_first : NULL, code->huge};
    *is_ambiguous = false;
    for (size_t i = 0; latest && i < COUNT_OF(lists); i++)
        for (const struct jit_link *link = lists[i]; link && !*is_ambiguous; link = link->next)
            *is_ambiguous = address - link->function->start < link->function->size &&
                            !str_equal(link->function->name, latest->name);
    return *is_ambiguous ? NULL : latest;
}

const struct jit_line *jit_function_line(const struct jit_function *function, uint64_t address)
{
    size_t after = array_upper_bound_raw(function->lines, function->line_count,
                                         sizeof *function->lines, address - function->start);
    return after && function->lines[after - 1].file ? &function->lines[after - 1] : NULL;
}

void jit_code_deinit(struct jit_code *code)
{
    jit_lines_deinit(&code->lines);
    table_each (slot, &code->pages)
        destroy_page(slot->value.pointer);
    table_deinit(&code->pages);
    while (code->huge)
        remove_first(&code->huge);
}
