#include "runtime/v8_leaf.h"

#include "runtime/v8_shape.h"

/* In bytes of JIT code. */
enum {
    LONGEST_PROLOGUE = 128,
    LONGEST_EPILOGUE = 32,
    LONGEST_CALL = 8
};

static bool is_aarch64(const struct v8 *v8)
{
    return v8->frame->cpu->elf_machine == EM_AARCH64;
}

static struct v8_shape scan(struct v8 *v8, struct str code, size_t at)
{
    if (is_aarch64(v8))
        return v8_aarch64_shape(code, at);
    if (!v8->decoder)
        v8->decoder = v8_x86_decoder_create();
    /* Before a tail call that adds arguments, the way from the entry says more than the way on. */
    struct v8_shape shape = v8_x86_shape(v8->decoder, code, at);
    struct unwind_rule rule;
    if (shape.is_frameless && shape.return_address.base == PLACE_LOST &&
        v8->frame->cpu->rule_from_entry(code, at, false, &rule))
        shape.return_address = (struct place){rule.cfa.offset - V8_WORD, PLACE_SP};
    return shape;
}

static bool load_place(const struct vm_frame *frame, struct place place, uint64_t *value)
{
    struct stack_copy stack = frame->stack;
    const struct registers *registers = frame->registers;
    if (place.base == PLACE_SP)
        return stack_copy_load(&stack, registers->values[frame->cpu->sp] + (uint64_t)place.offset,
                               value);
    if (place.base != PLACE_REGISTER || !registers_has(registers, (unsigned)place.offset))
        return false;
    *value = registers->values[place.offset];
    return true;
}

/* If the process is ending and its code has gone, the walk will still check that it was code. */
static bool may_follow_call(struct v8 *v8, uint64_t address)
{
    char before[LONGEST_CALL];
    const struct cpu *cpu = v8->frame->cpu;
    bool is_there = remote_try(v8->memory, (address & cpu->address_mask) - sizeof before, before,
                               sizeof before);
    return !is_there || cpu->ends_with_call((struct str){before, sizeof before});
}

/* V8's callers are left by their frame pointer, so the stack pointer need not be exact. */
static enum v8_footing take_shape(struct v8 *v8, struct v8_shape shape)
{
    uint64_t address;
    struct place place = shape.return_address;
    if (!shape.is_frameless)
        return V8_HAS_FRAME;
    if (!load_place(v8->frame, place, &address) || !may_follow_call(v8, address))
        return V8_HAS_LOST_CALLER;
    v8->frame->rule =
        (struct unwind_rule){.kind = RULE_PLACES,
                             .cfa = {place.base == PLACE_SP ? place.offset + V8_WORD : 0, PLACE_SP},
                             .return_address = place};
    return V8_HAS_NO_FRAME;
}

static const struct v8_shape *keep_shape(struct v8 *v8, uint64_t key, struct v8_shape shape)
{
    struct v8_shape *kept = arena_alloc(&v8->vm.arena, sizeof *kept);
    *kept = shape;
    table_add(&v8->shapes, key, TABLE_POINTER(kept));
    return kept;
}

enum v8_footing v8_footing_in_builtin(struct v8 *v8, const struct v8_builtin *builtin,
                                      uint64_t elf_address)
{
    if (v8->frame->is_caller)
        return V8_HAS_FRAME;
    const struct v8_builtins *all = &v8_build_of(v8)->builtins;
    struct str code = str_head(str_skip(all->code, builtin->start - all->start), builtin->size);
    const struct v8_shape *shape = table_get(&v8->shapes, elf_address).pointer;
    if (!shape)
        shape = keep_shape(v8, elf_address, scan(v8, code, elf_address - builtin->start));
    return take_shape(v8, *shape);
}

/* Most addresses in JIT code are sampled once, so only those near an end are scanned from. */
void v8_mark_frameless_stretches(struct v8 *v8, struct v8_code *code)
{
    SCOPED_BUFFER(buffer);
    struct str bytes = {buffer_reserve(&buffer, code->size), code->size};
    if (!remote_try_uncached(v8->memory, code->start, buffer.bytes, bytes.len))
        return;
    size_t count = bytes.len / V8_STRETCH_SIZE + 1;
    bool *marks = arena_alloc(&v8->vm.arena, count * sizeof *marks);
    for (size_t i = 0; i < count; i++) {
        size_t start = i * V8_STRETCH_SIZE;
        marks[i] =
            start < LONGEST_PROLOGUE ||
            (is_aarch64(v8) ? v8_aarch64_has_epilogue : v8_x86_has_epilogue)(str_head(
                str_skip(bytes, start - LONGEST_EPILOGUE), LONGEST_EPILOGUE + V8_STRETCH_SIZE));
    }
    code->may_be_frameless = marks;
}

/* Where the code has gone: whether the frame at the frame pointer is one of its function. */
static enum v8_footing footing_without_code(struct v8 *v8, const struct v8_code *code)
{
    uint64_t witness = code->tenure.witness;
    return witness && witness == v8_slot(v8, V8_SLOT_CLOSURE) ? V8_HAS_FRAME : V8_HAS_LOST_CALLER;
}

static enum v8_footing scan_code(struct v8 *v8, const struct v8_code *code, uint64_t offset)
{
    SCOPED_BUFFER(bytes);
    uint64_t key = hash_continue(code->key, &v8->frame->address, sizeof v8->frame->address);
    const struct v8_shape *shape = table_get(&v8->shapes, key).pointer;
    if (shape)
        return take_shape(v8, *shape);
    char *room = buffer_reserve(&bytes, code->size);
    if (!remote_try_uncached(v8->memory, code->start, room, code->size))
        return footing_without_code(v8, code);
    return take_shape(v8, *keep_shape(v8, key, scan(v8, (struct str){room, code->size}, offset)));
}

/*
 * Baseline code jumps to a builtin to take its frame down. On x86-64 it calls one to make it too,
 * and after that has no return address on top of the stack.
 */
static enum v8_footing footing_in_baseline(struct v8 *v8, const struct v8_code *code,
                                           uint64_t offset)
{
    if (offset >= code->prologue_size)
        return V8_HAS_FRAME;
    if (is_aarch64(v8))
        return scan_code(v8, code, offset);
    enum v8_footing footing = take_shape(v8, (struct v8_shape){true, {0, PLACE_SP}});
    return footing == V8_HAS_LOST_CALLER ? V8_HAS_FRAME : footing;
}

enum v8_footing v8_footing_in_code(struct v8 *v8, const struct v8_code *code)
{
    uint64_t offset = v8->frame->address - code->start;
    if (v8->frame->is_caller)
        return V8_HAS_FRAME;
    if (code->tier == V8_BASELINE)
        return footing_in_baseline(v8, code, offset);
    bool needs_scan = !code->may_be_frameless || code->may_be_frameless[offset / V8_STRETCH_SIZE];
    return needs_scan ? scan_code(v8, code, offset) : V8_HAS_FRAME;
}
