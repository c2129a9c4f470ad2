#include "runtime/scanned_rules.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/table.h"
#include "process/cache_term.h"
#include "process/process_memory.h"
#include "runtime/dotnet.h"
#include "runtime/runtime.h"

/* How much of a JIT's code is read before an address, and in all. */
#define SMALLEST_PAGE (4 * KIB)
#define WINDOW_SIZE (32 * KIB)
/* A JIT may put other code at an address, so a rule is believed for this long, and then checked. */
#define BELIEVED_FOR_NS (50 * NS_PER_MS)

enum {
    CHECKED_BYTES = 64
};

struct scanned_rule {
    struct unwind_rule rule;
    uint64_t code_hash, checked_ns; /* of JIT code */
};

struct scanned_rules {
    struct object_part part;
    bool is_wanted;
    struct unwind_rule unknown;
    struct table by_offset;
    struct arena arena;
    struct cache_term term;
};

static void empty_cache(struct scanned_rules *rules)
{
    table_deinit(&rules->by_offset);
    arena_deinit(&rules->arena);
}

static void destroy(struct object_part *part)
{
    empty_cache((struct scanned_rules *)part);
    free(part);
}

static struct scanned_rules *rules_of(struct object *object)
{
    if (!object->scanned_rules) {
        struct scanned_rules *rules = memory_new(struct scanned_rules);
        struct jit_files *jit = jit_files_of(object);
        rules->part.destroy = destroy;
        rules->is_wanted = !jit || (jit->is_live && runtimes_omit_frame_pointers(jit));
        object->scanned_rules = &rules->part;
    }
    return (struct scanned_rules *)object->scanned_rules;
}

static bool scan_to_exit(const struct cpu *cpu, struct str code, size_t at, bool is_caller,
                         struct unwind_rule *rule)
{
    return cpu->rule_from_code(code, at, is_caller, rule) ||
           (cpu->rule_from_stub && cpu->rule_from_stub(code, at, is_caller, rule));
}

/* For code that throws, or loops for ever. */
static bool scan_from_entry(const struct cpu *cpu, struct str code, size_t entry, size_t at,
                            bool is_caller, struct unwind_rule *rule)
{
    return cpu->rule_from_entry &&
           cpu->rule_from_entry(str_skip(code, entry), at - entry, is_caller, rule);
}

static void scan_file(const struct cpu *cpu, const struct pe_file *file, uint64_t file_offset,
                      bool is_caller, struct unwind_rule *rule)
{
    struct pe_function function;
    if (file->elf_machine != cpu->elf_machine ||
        scan_to_exit(cpu, file->bytes, file_offset, is_caller, rule))
        return;
    if (!pe_file_find_function(file, file_offset, &function) ||
        !scan_from_entry(cpu, file->bytes, function.file_offset, file_offset, is_caller, rule))
        rule->kind = RULE_UNKNOWN;
}

static void scan_memory(const struct cpu *cpu, int32_t pid, uint64_t address, bool is_caller,
                        struct unwind_rule *rule)
{
    char window[WINDOW_SIZE];
    uint64_t start = address - address % SMALLEST_PAGE - SMALLEST_PAGE;
    size_t size = process_memory_read(pid, start, window, sizeof window);
    if (!size) {
        start += SMALLEST_PAGE;
        size = process_memory_read(pid, start, window, sizeof window);
    }
    struct str code = {window, size};
    size_t at = address - start, entry;
    if (scan_to_exit(cpu, code, at, is_caller, rule))
        return;
    if (!dotnet_find_method_start(code, start, at, &entry) ||
        !scan_from_entry(cpu, code, entry, at, is_caller, rule))
        rule->kind = RULE_UNKNOWN;
}

/* Once the process is gone, the rule stays as it was. */
static void keep_up_with_jit(const struct cpu *cpu, int32_t pid, uint64_t address, bool is_caller,
                             struct scanned_rule *scanned)
{
    uint64_t now_ns = clock_now_ns();
    if (scanned->checked_ns && now_ns - scanned->checked_ns < BELIEVED_FOR_NS)
        return;
    scanned->checked_ns = now_ns;
    char code[CHECKED_BYTES];
    size_t size = process_memory_read(pid, address, code, sizeof code);
    uint64_t hash = hash_str((struct str){code, size});
    if (size && hash != scanned->code_hash) {
        scanned->code_hash = hash;
        scan_memory(cpu, pid, address, is_caller, &scanned->rule);
    }
}

struct unwind_rule *scanned_rules_find(const struct cpu *cpu, struct object *object,
                                       uint64_t offset, bool is_caller, uint64_t time_ns)
{
    struct scanned_rules *rules = rules_of(object);
    if (!rules->is_wanted || !cpu->rule_from_code)
        return NULL;
    if (!cpu_can_decode(cpu->elf_machine))
        return &rules->unknown;
    if (cache_term_evicts(&rules->term, rules->arena.size, time_ns))
        empty_cache(rules);
    struct scanned_rule *scanned = table_get(&rules->by_offset, offset).pointer;
    if (!scanned) {
        scanned = arena_alloc(&rules->arena, sizeof *scanned);
        *scanned = (struct scanned_rule){0};
        table_add(&rules->by_offset, offset, TABLE_POINTER(scanned));
        if (object->pe && !object_has_changed(object))
            scan_file(cpu, object->pe, offset, is_caller, &scanned->rule);
    }
    if (!object->pe)
        keep_up_with_jit(cpu, jit_files_of(object)->pid, offset, is_caller, scanned);
    return scanned->rule.kind == RULE_UNKNOWN ? NULL : &scanned->rule;
}
