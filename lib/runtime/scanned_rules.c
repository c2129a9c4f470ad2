#include "runtime/scanned_rules.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/shared_table.h"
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

/* Other threads may be using it, so one whose code has changed is replaced, and not rewritten. */
struct scanned_rule {
    struct unwind_rule rule;
    /* Of JIT code. */
    uint64_t code_hash;
    _Atomic uint64_t checked_ns;
};

struct scanned_rules {
    struct object *object;
    struct unwind_rule unknown;
    struct shared_table by_offset;
    pthread_mutex_t arena_lock;
    struct arena arena;
    struct cache_term term;
};

struct scanned_rules *scanned_rules_create(struct object *object)
{
    struct jit_files *jit = jit_files_of(object);
    if (!object->pe && !(jit && jit->is_live && runtimes_omit_frame_pointers(jit)))
        return NULL;
    struct scanned_rules *rules = memory_new(struct scanned_rules);
    rules->object = object;
    pthread_mutex_init(&rules->arena_lock, NULL);
    return rules;
}

static void empty_cache(struct scanned_rules *rules)
{
    shared_table_deinit(&rules->by_offset);
    arena_deinit(&rules->arena);
}

void scanned_rules_destroy(struct scanned_rules *rules)
{
    if (!rules)
        return;
    empty_cache(rules);
    pthread_mutex_destroy(&rules->arena_lock);
    free(rules);
}

void scanned_rules_settle(struct scanned_rules *rules, uint64_t time_ns)
{
    shared_table_settle(&rules->by_offset);
    if (cache_term_evicts(&rules->term, rules->arena.size, time_ns))
        empty_cache(rules);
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

/* 0 if it cannot be read. */
static uint64_t hash_code_at(const struct object *jit, uint64_t address)
{
    char code[CHECKED_BYTES];
    size_t size = process_memory_read(jit_files_of(jit)->pid, address, code, sizeof code);
    return size ? hash_str((struct str){code, size}) : 0;
}

/* Once the process is gone, the rule stays as it was. */
static bool is_outdated(const struct object *jit, uint64_t address, struct scanned_rule *scanned)
{
    uint64_t now_ns = clock_now_ns();
    if (now_ns < scanned->checked_ns + BELIEVED_FOR_NS)
        return false;
    uint64_t hash = hash_code_at(jit, address);
    if (hash && hash != scanned->code_hash)
        return true;
    scanned->checked_ns = now_ns;
    return false;
}

static struct scanned_rule *scan(struct scanned_rules *rules, const struct cpu *cpu,
                                 uint64_t offset, bool is_caller)
{
    struct object *object = rules->object;
    pthread_mutex_lock(&rules->arena_lock);
    struct scanned_rule *scanned = arena_alloc(&rules->arena, sizeof *scanned);
    pthread_mutex_unlock(&rules->arena_lock);
    *scanned = (struct scanned_rule){.code_hash = object->pe ? 0 : hash_code_at(object, offset),
                                     .checked_ns = clock_now_ns()};
    if (scanned->code_hash)
        scan_memory(cpu, jit_files_of(object)->pid, offset, is_caller, &scanned->rule);
    else if (object->pe && !object_has_changed(object))
        scan_file(cpu, object->pe, offset, is_caller, &scanned->rule);
    return scanned;
}

struct unwind_rule *scanned_rules_find(struct scanned_rules *rules, const struct cpu *cpu,
                                       uint64_t offset, bool is_caller)
{
    if (!cpu->rule_from_code)
        return NULL;
    if (!cpu_can_decode(cpu->elf_machine))
        return &rules->unknown;
    uint64_t key = unwind_rule_key(offset, is_caller);
    struct scanned_rule *scanned = shared_table_get(&rules->by_offset, key).pointer;
    if (!scanned || (!rules->object->pe && is_outdated(rules->object, offset, scanned))) {
        scanned = scan(rules, cpu, offset, is_caller);
        shared_table_put(&rules->by_offset, key, TABLE_POINTER(scanned));
    }
    return scanned->rule.kind == RULE_UNKNOWN ? NULL : &scanned->rule;
}
