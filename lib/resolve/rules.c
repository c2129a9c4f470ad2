#include "resolve/rules.h"

#include "base/arena.h"
#include "base/shared_table.h"
#include "process/cache_term.h"
#include "runtime/interpreter.h"
#include "runtime/runtime.h"
#include "runtime/scanned_rules.h"
#include "symbol/debug_file.h"
#include "symbol/eh_frame.h"
#include "symbol/elf_names.h"
#include "symbol/plt.h"

/* ld.so starts at a stub with no CFI, which calls _dl_start and _dl_init within this many bytes. */
enum {
    ENTRY_STUB_SIZE = 96
};

struct cached_rule {
    struct unwind_rule rule;
    atomic_bool was_used; /* in this term of the cache */
};

/* The part of an object that is FOR_UNWINDING. */
struct object_rules {
    struct object_part part;
    struct shared_table by_key;    /* see unwind_rule_key() */
    struct shared_table functions; /* by file offset, where one has been asked for */
    struct arena arena;
    struct cache_term term;
    atomic_bool may_have_grown;    /* since rules_settle() */
    struct scanned_rules *scanned; /* may be NULL */
    struct elf_file *file;         /* the object's; NULL if it has none */
    struct eh_frame eh_frame;
    const struct runtime *runtime; /* whose compiler made it, or NULL */
    struct runtime_table *runtime_table;

    bool searched_debug_frame;
    struct elf_file *debug_file;
    Dwarf *dwarf;

    struct elf_names *names; /* NULL until it is needed */
};

struct rules {
    const struct search *search;
    struct unwind_rule frame_pointer, trampoline, unknown;
    /* Held for all but a lookup in a cache, as libelf and libdw are for one thread. Recursive. */
    pthread_mutex_t lock;
    ARRAY(struct object *) grown; /* each is held */
};

struct rules *rules_create(const struct search *search)
{
    struct rules *rules = memory_new(struct rules);
    rules->search = search;
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&rules->lock, &kind);
    pthread_mutexattr_destroy(&kind);
    rules->frame_pointer = (struct unwind_rule){.kind = RULE_FRAME_POINTER, .needs_proof = true};
    rules->trampoline = (struct unwind_rule){.kind = RULE_TRAMPOLINE, .needs_proof = true};
    return rules;
}

/* To make the busy ones again would hold up the workers for longer than the rings last. */
static void drop_unused(struct object_rules *own)
{
    struct shared_table kept = {0};
    struct arena arena = {0};
    const struct table *all = shared_table_settle(&own->by_key);
    table_each (slot, all) {
        struct cached_rule *old = slot->value.pointer;
        if (!old->was_used) {
            unwind_rule_deinit(&old->rule);
            continue;
        }
        struct cached_rule *moved = arena_alloc(&arena, sizeof *moved);
        *moved = (struct cached_rule){old->rule};
        moved->rule.without_fp = NULL;
        shared_table_put(&kept, slot->key, TABLE_POINTER(moved));
    }
    shared_table_deinit(&own->by_key);
    shared_table_deinit(&own->functions);
    arena_deinit(&own->arena);
    own->by_key.slots = kept.slots;
    own->arena = arena;
}

void rules_settle(struct rules *rules, uint64_t time_ns)
{
    time_ns = rules->search->live ? time_ns : 0;
    array_each (object, &rules->grown) {
        struct object_rules *own = (struct object_rules *)(*object)->parts[FOR_UNWINDING];
        own->may_have_grown = false;
        size_t functions_size =
            shared_table_settle(&own->functions)->capacity * sizeof(struct table_slot);
        if (cache_term_evicts(&own->term, own->arena.size + functions_size, time_ns))
            drop_unused(own);
        shared_table_settle(&own->by_key);
        if (own->scanned)
            scanned_rules_settle(own->scanned, time_ns);
        object_release(*object);
    }
    rules->grown.count = 0;
}

static void note_growth(struct rules *rules, struct object *object)
{
    struct object_rules *own = (struct object_rules *)object->parts[FOR_UNWINDING];
    if (own->may_have_grown || atomic_exchange(&own->may_have_grown, true))
        return;
    pthread_mutex_lock(&rules->lock);
    array_push(&rules->grown, object_hold(object));
    pthread_mutex_unlock(&rules->lock);
}

static void destroy_object_rules(struct object_part *part)
{
    struct object_rules *own = (struct object_rules *)part;
    const struct table *all = shared_table_settle(&own->by_key);
    table_each (slot, all)
        unwind_rule_deinit(slot->value.pointer);
    shared_table_deinit(&own->by_key);
    shared_table_deinit(&own->functions);
    scanned_rules_destroy(own->scanned);
    arena_deinit(&own->arena);
    runtime_table_destroy(own->runtime_table);
    eh_frame_deinit(&own->eh_frame);
    dwarf_end(own->dwarf);
    elf_names_destroy(own->names);
    elf_file_close(own->debug_file);
    free(own);
}

void rules_destroy(struct rules *rules)
{
    rules_settle(rules, 0);
    array_deinit(&rules->grown);
    pthread_mutex_destroy(&rules->lock);
    free(rules);
}

static struct object_part *create_object_rules(struct object *object)
{
    struct object_rules *own = memory_new(struct object_rules);
    own->part.destroy = destroy_object_rules;
    own->file = object_has_changed(object) ? NULL : object->files[FOR_UNWINDING];
    if (own->file)
        eh_frame_init(&own->eh_frame, own->file);
    own->runtime = own->file ? runtime_of_file(own->file) : NULL;
    own->runtime_table = own->runtime ? runtimes_open_table(own->file) : NULL;
    own->scanned = scanned_rules_create(object);
    return &own->part;
}

static inline struct object_rules *rules_of(struct rules *rules, struct object *object)
{
    struct object_part *_Atomic *part = &object->parts[FOR_UNWINDING];
    if (!*part) {
        pthread_mutex_lock(&rules->lock);
        if (!*part)
            *part = create_object_rules(object);
        pthread_mutex_unlock(&rules->lock);
    }
    return (struct object_rules *)*part;
}

static Dwarf_CFI *debug_frame_of(const struct rules *rules, struct object *object,
                                 struct object_rules *own)
{
    if (!own->searched_debug_frame) {
        own->searched_debug_frame = true;
        own->dwarf = debug_file_open_dwarf(own->file, DWARF_FOR_FRAMES);
        if (!own->dwarf) {
            own->debug_file =
                debug_file_find(&(struct debug_source){object, own->file, rules->search});
            own->dwarf = debug_file_open_dwarf(own->debug_file, DWARF_FOR_FRAMES);
        }
    }
    return own->dwarf ? dwarf_getcfi(own->dwarf) : NULL;
}

static const struct symbol *look_up_function(struct rules *rules, struct object *object,
                                             uint64_t file_offset)
{
    struct object_rules *own = rules_of(rules, object);
    uint64_t address;
    if (!own->names)
        own->names =
            elf_names_create(object, FOR_UNWINDING, rules->search,
                             &(struct name_options){.open_runtime_table = runtimes_open_table});
    return elf_names_address_of(own->names, file_offset, &address)
               ? elf_names_function_at(own->names, address)
               : NULL;
}

/* NULL if neither the object's symbols nor its unwind tables say. */
static const struct symbol *function_at(struct rules *rules, struct object *object,
                                        uint64_t file_offset)
{
    static const struct symbol none;
    struct object_rules *own = rules_of(rules, object);
    const struct symbol *function = shared_table_get(&own->functions, file_offset).pointer;
    if (!function) {
        pthread_mutex_lock(&rules->lock);
        function = look_up_function(rules, object, file_offset);
        pthread_mutex_unlock(&rules->lock);
        function = function ? function : &none;
        shared_table_put(&own->functions, file_offset, TABLE_POINTER((void *)function));
        note_growth(rules, object);
    }
    return function == &none ? NULL : function;
}

const char *rules_function_name(struct rules *rules, struct object *object, uint64_t file_offset)
{
    const struct symbol *function = function_at(rules, object, file_offset);
    return function ? function->name : "";
}

static bool is_in_function(struct rules *rules, struct object *object, uint64_t file_offset,
                           const char *const *names)
{
    const char *function = rules_function_name(rules, object, file_offset);
    for (; *names; names++)
        if (symbol_is_part_of(function, *names))
            return true;
    return false;
}

bool rules_find_entry(struct rules *rules, struct object *object, uint64_t file_offset,
                      uint64_t *entry)
{
    const struct elf_file *file = rules_of(rules, object)->file;
    const struct symbol *function = function_at(rules, object, file_offset);
    return function && elf_file_offset_of(file, function->start, entry) && *entry <= file_offset;
}

/* Following the frame pointer out of a function that does not set it would skip its caller. */
static bool may_have_frame_record(struct rules *rules, const struct cpu *cpu, struct object *object,
                                  uint64_t file_offset)
{
    const struct elf_file *file = rules_of(rules, object)->file;
    uint64_t entry;
    return !rules_find_entry(rules, object, file_offset, &entry) ||
           runtimes_share_jit_frames(rules_function_name(rules, object, file_offset)) ||
           cpu->sets_frame_pointer(str_skip(elf_file_bytes(file), entry));
}

static struct unwind_rule make_rule_from_entry(struct rules *rules, const struct cpu *cpu,
                                               struct object *object, uint64_t file_offset,
                                               bool is_caller)
{
    struct str code = elf_file_bytes(rules_of(rules, object)->file);
    struct unwind_rule rule;
    uint64_t entry;
    bool found = cpu->rule_from_entry && rules_find_entry(rules, object, file_offset, &entry) &&
                 cpu->rule_from_entry(str_skip(code, entry), file_offset - entry, is_caller, &rule);
    return found ? rule : rules->unknown;
}

/* A coroutine's first function "returns" to the start of one that nothing calls. */
static bool is_made_up_return(struct rules *rules, const struct cpu *cpu, struct object *object,
                              uint64_t return_offset)
{
    uint64_t entry;
    return !rules_may_follow_call(rules, cpu, object, return_offset) &&
           rules_find_entry(rules, object, return_offset, &entry) && entry == return_offset;
}

static struct unwind_rule make_rule_without_cfi(struct rules *rules, const struct cpu *cpu,
                                                struct object *object, uint64_t file_offset,
                                                uint64_t address, bool is_caller)
{
    const struct elf_file *file = rules_of(rules, object)->file;
    struct unwind_rule rule;
    bool scanned = cpu->rule_from_code &&
                   cpu->rule_from_code(elf_file_bytes(file), file_offset, is_caller, &rule);
    if (scanned && rule.is_signal_frame)
        return rule;
    if (is_caller && is_made_up_return(rules, cpu, object, file_offset + 1))
        return (struct unwind_rule){.kind = RULE_ROOT, .is_entry = true};
    if (scanned)
        return rule;
    if (!plt_contains(file, address))
        return may_have_frame_record(rules, cpu, object, file_offset)
                   ? rules->frame_pointer
                   : make_rule_from_entry(rules, cpu, object, file_offset, is_caller);
    rule = unwind_rule_at_entry(cpu);
    rule.needs_proof = true;
    return rule;
}

static bool make_runtime_rule(struct rules *rules, struct object *object, struct code_place place,
                              struct unwind_rule *rule)
{
    const struct object_rules *own = rules_of(rules, object);
    if (!own->runtime || !own->runtime->make_rule)
        return false;
    place.function =
        own->runtime_table ? "" : rules_function_name(rules, object, place.file_offset);
    return own->runtime->make_rule(own->runtime_table, &place, rule);
}

static struct unwind_rule make_rule(struct rules *rules, const struct cpu *cpu,
                                    struct object *object, uint64_t file_offset, bool is_caller)
{
    struct object_rules *own = rules_of(rules, object);
    const struct elf_file *file = own->file;
    struct unwind_rule rule;
    uint64_t address;
    if (!file || file->header.e_machine != cpu->elf_machine ||
        !elf_file_address_of(file, file_offset, &address))
        return rules->unknown;
    if (unwind_rule_from_cfi(&rule, cpu, own->eh_frame.cfi, address))
        return rule;
    if (file->header.e_entry && address - file->header.e_entry < ENTRY_STUB_SIZE &&
        str_starts(str_basename(str_from(object->path)), STR("ld-")))
        return (struct unwind_rule){.kind = RULE_ROOT};
    struct code_place place = {cpu, elf_file_bytes(file), file_offset, address, is_caller};
    if (!make_runtime_rule(rules, object, place, &rule) &&
        !unwind_rule_from_cfi(&rule, cpu, debug_frame_of(rules, object, own), address))
        rule = make_rule_without_cfi(rules, cpu, object, file_offset, address, is_caller);
    /* glibc leaves this code out of its CFI, as no row could be right for both threads. */
    rule.follows_clone = !is_caller && !rule.cfi && cpu->ends_after_clone &&
                         cpu->ends_after_clone(str_head(elf_file_bytes(file), file_offset));
    return rule;
}

static struct unwind_rule *recall(const struct object_rules *own, uint64_t file_offset,
                                  bool is_caller)
{
    struct cached_rule *cached =
        shared_table_get(&own->by_key, unwind_rule_key(file_offset, is_caller)).pointer;
    if (cached && !atomic_load_explicit(&cached->was_used, memory_order_relaxed))
        atomic_store_explicit(&cached->was_used, true, memory_order_relaxed);
    return cached ? &cached->rule : NULL;
}

static struct unwind_rule *add_rule(struct rules *rules, const struct cpu *cpu,
                                    struct object *object, uint64_t file_offset, bool is_caller)
{
    struct object_rules *own = rules_of(rules, object);
    struct cached_rule *cached = arena_alloc(&own->arena, sizeof *cached);
    atomic_init(&cached->was_used, false);
    struct unwind_rule *rule = &cached->rule;
    *rule = object_has_changed(object) ? rules->unknown
                                       : make_rule(rules, cpu, object, file_offset, is_caller);
    const struct interpreter *interpreter = interpreter_of(object);
    rule->huge_frame_is_root =
        interpreter && interpreter->has_huge_root_frames && rule->cfa.base == PLACE_FP;
    shared_table_put(&own->by_key, unwind_rule_key(file_offset, is_caller), TABLE_POINTER(cached));
    note_growth(rules, object);
    return rule;
}

static struct unwind_rule *find_without_elf(struct rules *rules, const struct cpu *cpu,
                                            struct object *object, uint64_t offset, bool is_caller)
{
    const struct object_rules *own = rules_of(rules, object);
    if (!own->scanned)
        return &rules->frame_pointer;
    note_growth(rules, object);
    struct unwind_rule *rule = scanned_rules_find(own->scanned, cpu, offset, is_caller);
    return rule ? rule : &rules->frame_pointer;
}

struct unwind_rule *rules_find(struct rules *rules, const struct cpu *cpu, struct object *object,
                               uint64_t file_offset, bool is_caller)
{
    struct object_rules *own = rules_of(rules, object);
    struct unwind_rule *rule = recall(own, file_offset, is_caller);
    if (rule)
        return rule;
    if (object->kind == OBJECT_JIT || object->pe)
        return find_without_elf(rules, cpu, object, file_offset, is_caller);
    /* Without the file there is no telling whether its code keeps a frame pointer. */
    if (!own->file)
        return &rules->unknown;
    pthread_mutex_lock(&rules->lock);
    rule = recall(own, file_offset, is_caller);
    rule = rule ? rule : add_rule(rules, cpu, object, file_offset, is_caller);
    pthread_mutex_unlock(&rules->lock);
    return rule;
}

struct unwind_rule *rules_find_without_fp(struct rules *rules, const struct cpu *cpu,
                                          struct object *object, uint64_t file_offset,
                                          bool is_caller)
{
    struct object_rules *own = rules_of(rules, object);
    if (!own->file)
        return NULL;
    struct unwind_rule *usual = rules_find(rules, cpu, object, file_offset, is_caller);
    pthread_mutex_lock(&rules->lock);
    if (!usual->without_fp) {
        usual->without_fp = arena_alloc(&own->arena, sizeof *usual);
        *usual->without_fp = make_rule_from_entry(rules, cpu, object, file_offset, is_caller);
    }
    pthread_mutex_unlock(&rules->lock);
    return usual->without_fp->kind == RULE_UNKNOWN ? NULL : usual->without_fp;
}

struct unwind_rule *rules_find_jit_caller(struct rules *rules, struct object *callee,
                                          uint64_t file_offset)
{
    return callee->kind == OBJECT_FILE &&
                   runtimes_are_behind_trampolines(rules_function_name(rules, callee, file_offset))
               ? &rules->trampoline
               : &rules->frame_pointer;
}

bool rules_may_follow_call(struct rules *rules, const struct cpu *cpu, struct object *object,
                           uint64_t file_offset)
{
    if (object->pe)
        return cpu->ends_with_call(str_head(object->pe->bytes, file_offset));
    const struct object_rules *own = rules_of(rules, object);
    if (!own->file || cpu->ends_with_call(str_head(elf_file_bytes(own->file), file_offset)))
        return true;
    uint64_t address;
    pthread_mutex_lock(&rules->lock);
    bool is_made_up = own->runtime && own->runtime->may_make_up_return &&
                      elf_file_address_of(own->file, file_offset, &address) &&
                      own->runtime->may_make_up_return(own->runtime_table, address);
    pthread_mutex_unlock(&rules->lock);
    return is_made_up;
}

/* A stripped musl has neither CFI nor a name for its exit(main()), or for the same in a thread. */
static bool exits_with_result(struct rules *rules, const struct cpu *cpu, struct object *object,
                              uint64_t file_offset)
{
    static const char *const exits[] = {"exit", "pthread_exit", NULL};
    const struct elf_file *file = rules_of(rules, object)->file;
    uint64_t target;
    return file && cpu->passes_result_on && !function_at(rules, object, file_offset) &&
           cpu->passes_result_on(elf_file_bytes(file), file_offset + 1, &target) &&
           is_in_function(rules, object, target, exits);
}

bool rules_is_thread_start(struct rules *rules, const struct cpu *cpu, struct object *object,
                           uint64_t file_offset)
{
    static const char *const starts[] = {"__libc_start_call_main",
                                         "__libc_start_main",
                                         "start_thread",
                                         "libc_start_main_stage2",
                                         "__clone",
                                         "_start",
                                         "make_fcontext", /* of Boost.Context's coroutines */
                                         NULL};
    /* A VM's file has none of them, and its memory would change while its symbols were loaded. */
    return object->kind == OBJECT_FILE && !object->vm_build &&
           (rules_find(rules, cpu, object, file_offset, true)->kind == RULE_ROOT ||
            is_in_function(rules, object, file_offset, starts) ||
            exits_with_result(rules, cpu, object, file_offset));
}
