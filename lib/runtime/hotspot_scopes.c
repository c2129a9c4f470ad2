#include "runtime/hotspot_scopes.h"

#include "runtime/hotspot_methods.h"
#include "runtime/hotspot_numbers.h"

#include <sys/param.h>

enum {
    DEEPEST_INLINING = 256,
    MOST_WITHOUT_SCOPE = 16,
    MOST_JUMPS = 4,
    POLL_TO_JUMP = 40,
    LONGEST_RUN = 1024,
    MOST_PUSHED = 8192
};

/* What the JVM calls a PcDesc. */
struct mark {
    uint64_t pc;
    uint32_t scope;
};

static uint64_t count_marks(const struct hotspot *jvm, const struct hotspot_blob *blob)
{
    return blob->pcs < blob->pcs_end ? (blob->pcs_end - blob->pcs) / jvm->layout.sizes[JVM_PC_DESC]
                                     : 0;
}

static struct mark read_mark(struct hotspot *jvm, const struct hotspot_blob *blob, uint64_t index)
{
    uint64_t address = blob->pcs + index * jvm->layout.sizes[JVM_PC_DESC];
    /* The first has an offset of -1. */
    int32_t offset = (int32_t)hotspot_read(jvm, address, JVM_PC_OFFSET);
    return (struct mark){blob->code + (uint64_t)(int64_t)offset,
                         (uint32_t)hotspot_read(jvm, address, JVM_PC_SCOPE)};
}

static uint64_t count_marks_before(struct hotspot *jvm, const struct hotspot_blob *blob,
                                   uint64_t pc)
{
    uint64_t low = 0;
    for (uint64_t high = count_marks(jvm, blob); low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (read_mark(jvm, blob, middle).pc < pc)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The first with a scope at `pc` or after it. If there is none, the end of the code. */
static struct mark find_mark(struct hotspot *jvm, const struct hotspot_blob *blob, uint64_t pc)
{
    uint64_t first = count_marks_before(jvm, blob, pc);
    for (uint64_t i = first; i < MIN(count_marks(jvm, blob), first + MOST_WITHOUT_SCOPE); i++) {
        struct mark mark = read_mark(jvm, blob, i);
        if (mark.scope)
            return mark;
    }
    return (struct mark){blob->code_end};
}

/*
 * Rare paths are moved to the end of a method, so the next mark by address may be of any part of
 * it. This follows the jumps to the one that the code comes to, where its frame has its true size.
 */
static void follow_code(struct hotspot *jvm, const struct hotspot_blob *blob, uint64_t pc,
                        struct mark mark, struct hotspot_scopes *scopes)
{
    int64_t popped = 0;
    for (size_t jumps = 0; jumps < MOST_JUMPS; jumps++) {
        uint64_t end = MIN(MIN(mark.pc, blob->code_end), pc + LONGEST_RUN);
        struct hotspot_run run = jvm->cpu->run(hotspot_read_instructions(jvm, pc, end));
        if (run.end == RUN_IS_LOST || (run.end == RUN_ARRIVES && end != mark.pc))
            return;
        pc += (uint64_t)run.target;
        bool leaves = run.end == RUN_RETURNS || pc < blob->code || pc >= blob->code_end;
        popped += run.popped - (leaves ? blob->frame_size : 0);
        scopes->pushed = popped > 0 && popped <= MOST_PUSHED ? (uint32_t)popped : 0;
        if (leaves)
            scopes->next = 0;
        if (leaves || run.end == RUN_ARRIVES)
            return;
        mark = find_mark(jvm, blob, pc);
        scopes->next = mark.scope;
    }
}

/*
 * A loop polls for a safepoint beside the jump back to its start, and all that is in it is of that
 * mark's methods. Bytes that only look like such a jump are seldom near, with a likely target.
 */
static bool is_in_loop_of(struct hotspot *jvm, const struct hotspot_blob *blob, uint64_t pc,
                          struct mark mark)
{
    uint64_t start = MAX(pc, mark.pc - POLL_TO_JUMP);
    struct str code =
        hotspot_read_instructions(jvm, start, MIN(mark.pc + POLL_TO_JUMP, blob->code_end));
    if (!jvm->cpu->starts_with_poll(str_skip(code, mark.pc - start)))
        return false;
    for (size_t at = 0; at < code.len; at += jvm->cpu->alignment) {
        int64_t back = jvm->cpu->jumps_back(str_skip(code, at));
        uint64_t target = start + at - (uint64_t)back;
        if (back > 0 && target <= pc && target >= blob->code)
            return true;
    }
    return false;
}

struct hotspot_scopes hotspot_scopes_find(struct hotspot *jvm, const struct hotspot_blob *blob,
                                          uint64_t pc, bool follows_code)
{
    struct mark mark = find_mark(jvm, blob, pc);
    struct hotspot_scopes scopes = {mark.scope, .is_exact = mark.scope && mark.pc == pc};
    if (scopes.is_exact)
        return scopes;
    if (follows_code)
        follow_code(jvm, blob, pc, mark, &scopes);
    /* A call is more likely to come just before a loop than to be in one. */
    if (!jvm->records_every_scope && (follows_code || !is_in_loop_of(jvm, blob, pc, mark))) {
        uint64_t before = count_marks_before(jvm, blob, pc);
        scopes.previous = before ? read_mark(jvm, blob, before - 1).scope : 0;
        scopes.next = scopes.previous ? scopes.next : 0;
    }
    return scopes;
}

/* It starts with three numbers. The last two count from 1, and a method's entry has index 0. */
struct scope {
    uint32_t outer, method_number, bytecode_number;
};

static struct scope read_scope(struct hotspot *jvm, uint64_t address)
{
    char bytes[3 * JVM_LONGEST_NUMBER];
    remote_copy(jvm->memory, address, bytes, sizeof bytes);
    struct cursor cursor = cursor_over((struct str){bytes, sizeof bytes});
    struct scope scope;
    scope.outer = hotspot_take_number(&cursor, jvm->release);
    scope.method_number = hotspot_take_number(&cursor, jvm->release);
    scope.bytecode_number = hotspot_take_number(&cursor, jvm->release);
    return scope;
}

static bool expand(struct hotspot *jvm, const struct hotspot_blob *blob, uint32_t scope,
                   vm_calls *calls)
{
    size_t start = calls->count;
    while (calls->count - start < DEEPEST_INLINING) {
        jvm->memory->has_failed = false;
        struct scope found = read_scope(jvm, blob->scopes + scope);
        uint64_t address = remote_u64(
            jvm->memory, blob->metadata + (uint64_t)(found.method_number - 1) * JVM_WORD);
        if (jvm->memory->has_failed)
            break;
        uint32_t index = found.bytecode_number ? found.bytecode_number - 1 : 0;
        array_push(calls, hotspot_method_call(jvm, hotspot_method_find(jvm, address), index));
        if (!found.outer && address == blob->method)
            return true;
        if (!found.outer || found.outer >= scope)
            break;
        scope = found.outer;
    }
    calls->count = start;
    return false;
}

/*
 * Between two marks the code may be of either's methods, or of others that left no mark. To take
 * the next, as the JVM's own profiler does, names a method that is not running in a third of such
 * samples. The methods that both marks share are nearly always right.
 */
bool hotspot_scopes_expand(struct hotspot *jvm, const struct hotspot_blob *blob,
                           const struct hotspot_scopes *scopes, vm_calls *calls)
{
    size_t start = calls->count;
    if (!scopes->next || !expand(jvm, blob, scopes->next, calls))
        return false;
    size_t end = calls->count;
    if (!scopes->previous)
        return true;
    expand(jvm, blob, scopes->previous, calls);
    size_t shared = 1;
    while (shared < MIN(end - start, calls->count - end) &&
           calls->items[end - 1 - shared].function ==
               calls->items[calls->count - 1 - shared].function)
        shared++;
    memmove(calls->items + start, calls->items + end - shared, shared * sizeof *calls->items);
    calls->count = start + shared;
    return true;
}
