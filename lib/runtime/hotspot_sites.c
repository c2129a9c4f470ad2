#include "runtime/hotspot_sites.h"

#include "runtime/hotspot_methods.h"
#include "runtime/hotspot_routines.h"

#include <sys/param.h>

/* How many bytes of instructions are looked at, on each side of an address. */
#define PATTERN_REACH UINT64_C(72)
#define LONGEST_EXIT UINT64_C(160)
#define SCAN_REACH (16 * KIB)
#define LONGEST_PROLOGUE UINT64_C(128)
#define LONGEST_METHOD_ENTRY (2 * KIB)

enum {
    FIRST_WITH_VIRTUAL_THREADS = 21
};

/* Instructions, and where in them a site is. */
struct window {
    struct str code;
    size_t at;
};

static struct window read_around(struct hotspot *jvm, const struct hotspot_site *site,
                                 uint64_t reach)
{
    uint64_t first = site->blob ? site->blob->code : site->start;
    uint64_t last = site->blob ? site->blob->code_end : site->end;
    uint64_t start = site->pc - MIN(reach, site->pc - first);
    return (struct window){hotspot_read_instructions(jvm, start, MIN(site->pc + reach, last)),
                           site->pc - start};
}

static enum hotspot_role role_in_method_entry(struct hotspot *jvm, const struct hotspot_site *site)
{
    struct hotspot_entry entry;
    struct str code = hotspot_read_instructions(jvm, site->start,
                                                MIN(site->end, site->start + LONGEST_METHOD_ENTRY));
    uint64_t at = site->pc - site->start;
    if (!jvm->cpu->find_entry(code, &entry) || at < entry.linked)
        return SITE_ENTERING;
    return at < entry.filled ? SITE_FILLING : SITE_INTERPRETER;
}

static bool describe_interpreter(struct hotspot *jvm, struct hotspot_site *site, bool is_caller)
{
    const struct hotspot_routine *codelet = hotspot_codelet_find(jvm, site->pc);
    if (!codelet)
        return false;
    site->start = codelet->start;
    site->end = codelet->end;
    site->is_return_address = true;
    site->role = str_starts(codelet->name, STR("method entry point"))
                     ? role_in_method_entry(jvm, site)
                     : SITE_INTERPRETER;
    if (is_caller && str_equal(codelet->name, STR("deoptimization entry points")))
        site->role = SITE_UNPACKED;
    struct window window = read_around(jvm, site, LONGEST_EXIT);
    if (jvm->cpu->has_left_frame(window.code, window.at))
        site->role = SITE_LEAVING;
    return true;
}

static enum hotspot_shape shape_in_nmethod(struct hotspot *jvm, const struct hotspot_site *site)
{
    const struct hotspot_blob *blob = site->blob;
    uint64_t entry = blob->osr_entry && site->pc >= blob->osr_entry ? blob->osr_entry : blob->entry;
    /* What comes before the entry checks the receiver's class. */
    if (site->pc <= entry)
        return SHAPE_NONE;
    if (site->shape == SHAPE_LEFT) /* only a stub can be, and these bytes are by chance */
        return SHAPE_WHOLE;
    if (site->shape != SHAPE_WHOLE || site->pc - entry >= LONGEST_PROLOGUE)
        return site->shape;
    return jvm->cpu->shape_in_prologue(
        hotspot_read_instructions(jvm, entry, MIN(entry + LONGEST_PROLOGUE, blob->code_end)),
        site->pc - entry);
}

static void describe_nmethod(struct hotspot *jvm, struct hotspot_site *site, bool is_caller)
{
    const struct hotspot_blob *blob = site->blob;
    /* A method handle's link has no frame, and only jumps. */
    site->role = blob->frame_size ? SITE_NMETHOD : SITE_GLUE;
    if (!is_caller)
        site->shape = shape_in_nmethod(jvm, site);
    if (blob->kind != BLOB_COMPILED)
        return;
    if (!is_caller && site->pc >= blob->stubs) /* on its way to a method that it has called */
        site->role = SITE_GLUE;
    else if (is_caller &&
             (site->pc == blob->deopt_handlers[0] || site->pc == blob->deopt_handlers[1]))
        site->role = SITE_DEOPTIMISED;
    else if (site->shape == SHAPE_WHOLE)
        site->scopes = hotspot_scopes_find(jvm, blob, site->pc, is_caller);
    site->is_return_address |= site->scopes.is_exact || site->role == SITE_DEOPTIMISED;
}

static void describe_stub(struct hotspot *jvm, struct hotspot_site *site, bool is_caller,
                          const struct hotspot_routine *stub)
{
    site->role = SITE_STUB;
    if (stub) {
        site->start = stub->start;
        site->end = stub->end;
        site->function = stub->function;
    }
    if (!is_caller && site->pc == site->start)
        site->shape = SHAPE_NONE;
    site->has_record = jvm->cpu->starts_with_record(
        hotspot_read_instructions(jvm, site->start, MIN(site->start + PATTERN_REACH, site->end)));
    if (site->blob->kind != BLOB_STUBS)
        return;
    struct str name = stub ? stub->name : STR("");
    if (site->pc == jvm->call_stub_return || str_equal(name, STR("call_stub"))) {
        site->role = SITE_CALL_STUB;
        site->has_record = true;
    } else if (is_caller && !site->is_return_address &&
               jvm->release >= FIRST_WITH_VIRTUAL_THREADS) {
        site->role = SITE_BARRIER;
        site->is_return_address = true;
    } else if (str_starts(name, STR("Cont thaw")) || str_starts(name, STR("cont_"))) {
        site->role = SITE_THAW;
    }
}

static bool describe_blob(struct hotspot *jvm, struct hotspot_site *site, bool is_caller)
{
    struct hotspot_blob *blob = site->blob = hotspot_blob_find(jvm, site->pc - is_caller);
    if (!blob)
        return false;
    const struct hotspot_routine *stub =
        blob->kind == BLOB_STUBS ? hotspot_stub_find(jvm, site->pc - is_caller) : NULL;
    jvm->memory->has_failed = false;
    site->start = blob->code;
    site->end = blob->code_end;
    site->function = blob->function;
    struct window window = read_around(jvm, site, PATTERN_REACH);
    struct str before = str_head(window.code, window.at);
    site->is_return_address = is_caller && jvm->frame->cpu->ends_with_call(before);
    if (!is_caller)
        site->shape = jvm->cpu->shape_at(window.code, window.at);
    else if (jvm->cpu->find_callee)
        site->callee = jvm->cpu->find_callee(before, site->pc);

    if (blob->kind == BLOB_COMPILED || blob->kind == BLOB_WRAPPER)
        describe_nmethod(jvm, site, is_caller);
    else if (blob->kind == BLOB_GLUE)
        site->role = SITE_GLUE;
    else
        describe_stub(jvm, site, is_caller, stub);
    if (blob->kind == BLOB_DISPATCH)
        site->shape = SHAPE_NONE;
    return true;
}

struct hotspot_site *hotspot_site_find(struct hotspot *jvm, uint64_t pc, bool is_caller)
{
    uint64_t key = pc << 1 | is_caller;
    if (!hotspot_heap_of(jvm, pc))
        return NULL;
    struct hotspot_site *site = table_get(&jvm->sites, key).pointer;
    if (site && (!site->blob || hotspot_blob_confirm(jvm, site->blob)))
        return site;
    struct hotspot_site found = {.pc = pc};
    jvm->memory->has_failed = false;
    bool is_interpreter = pc >= jvm->interpreter_start && pc < jvm->interpreter_end;
    if (!(is_interpreter ? describe_interpreter(jvm, &found, is_caller)
                         : describe_blob(jvm, &found, is_caller)) ||
        jvm->memory->has_failed)
        return NULL;
    site = arena_alloc(&jvm->vm.arena, sizeof *site);
    *site = found;
    table_put(&jvm->sites, key, TABLE_POINTER(site));
    return site;
}

void hotspot_site_add_calls(struct hotspot *jvm, struct hotspot_site *site, vm_calls *calls)
{
    if (site->calls) {
        for (size_t i = 0; i < site->call_count; i++)
            array_push(calls, site->calls[i]);
        return;
    }
    size_t start = calls->count;
    if (!hotspot_scopes_expand(jvm, site->blob, &site->scopes, calls)) {
        array_push(calls, (struct vm_call){hotspot_blob_function(jvm, site->blob)});
        return;
    }
    for (size_t i = start; i < calls->count; i++)
        if (!calls->items[i].function)
            return;
    site->call_count = calls->count - start;
    size_t size = site->call_count * sizeof *site->calls;
    site->calls = memcpy(arena_alloc(&jvm->vm.arena, size), calls->items + start, size);
}

struct unwind_rule hotspot_site_scan(struct hotspot *jvm, struct hotspot_site *site, bool is_caller)
{
    if (!site->scanned) {
        struct window window = read_around(jvm, site, SCAN_REACH);
        site->scanned = arena_alloc(&jvm->vm.arena, sizeof *site->scanned);
        if (!window.code.len || window.at < is_caller ||
            !jvm->frame->cpu->rule_from_code(window.code, window.at - is_caller, is_caller,
                                             site->scanned))
            *site->scanned = (struct unwind_rule){.kind = RULE_UNKNOWN};
    }
    return *site->scanned;
}
