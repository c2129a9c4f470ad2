#include "runtime/v8_bytecode.h"

/* Where the interpreter keeps these as a handler starts, by DWARF's numbers. */
enum {
    X86_OFFSET_REGISTER = 9,
    X86_BYTECODE_REGISTER = 12,
    AARCH64_OFFSET_REGISTER = 19,
    AARCH64_BYTECODE_REGISTER = 20
};

uint64_t v8_bytecode_in(struct v8 *v8, uint64_t value)
{
    const struct v8_symbols *symbols = v8->symbols;
    if (v8_type_of(v8, &value) == symbols->code_type)
        value = v8_word(v8, value, v8->version->code_data);
    if (v8_type_of(v8, &value) == symbols->interpreter_data_type)
        value = v8_word(v8, value, V8_INTERPRETER_DATA_BYTECODE);
    return v8_as(v8, value, symbols->bytecode_type);
}

static bool has_bytecode(struct v8 *v8, uint64_t shared, uint64_t object)
{
    uint64_t data = v8_word(v8, shared, V8_SHARED_DATA);
    return data == object || (data && v8_bytecode_in(v8, data) == object);
}

static uint64_t shared_of_vector(struct v8 *v8, enum v8_slot slot)
{
    uint64_t vector = v8_as(v8, v8_slot(v8, slot), v8->symbols->feedback_vector_type);
    return v8_word(v8, vector, V8_FEEDBACK_VECTOR_SHARED);
}

/* If the call has yet to return, the collector has kept its frame up to date. */
static uint64_t shared_of_live_frame(struct v8 *v8)
{
    uint64_t fp = v8->frame->registers->values[v8->frame->cpu->fp], closure;
    remote_try(v8->memory, fp + (uint64_t)V8_SLOT_CLOSURE, &closure, sizeof closure);
    return v8_shared_of(v8, closure);
}

/* The shared object of the frame's function, if that has the bytecode. */
static uint64_t find_owner(struct v8 *v8, uint64_t object)
{
    uint64_t shared = v8_shared_of(v8, v8_slot(v8, V8_SLOT_CLOSURE));
    if (has_bytecode(v8, shared, object))
        return shared;
    shared = shared_of_vector(v8, V8_SLOT_FEEDBACK_VECTOR);
    if (has_bytecode(v8, shared, object))
        return shared;
    shared = shared_of_vector(v8, V8_SLOT_BYTECODE_OFFSET);
    if (has_bytecode(v8, shared, object))
        return shared;
    shared = shared_of_live_frame(v8);
    return has_bytecode(v8, shared, object) ? shared : 0;
}

/* Its length, and the tables that it points to. What follows those changes as it runs. */
static uint64_t hash_header(struct v8 *v8, uint64_t object)
{
    uint64_t words[5];
    remote_copy(v8->memory, v8_address(object, 0), words, sizeof words);
    return hash_continue(0, words, sizeof words);
}

static struct v8_bytecode *learn(struct v8 *v8, uint64_t object, uint64_t shared,
                                 struct v8_bytecode *known)
{
    struct v8_bytecode found = {
        v8_function_at(v8, shared), .shared = shared, .function_key = v8_function_key(v8, shared),
        .hash = hash_header(v8, object), .tenure = v8_tenure_begin(v8->frame)};
    if (!found.function)
        return NULL;
    if (known && v8_function_is(known->function, found.function)) {
        found.tenure.found_at_ns = known->tenure.found_at_ns;
        found.tenure.is_contested = known->tenure.is_contested;
    } else if (known) {
        found.tenure.is_contested = v8_tenure_is_recent(&known->tenure, v8->frame);
    }
    if (known && known->function == found.function && known->hash == found.hash) {
        found.positions = known->positions;
    } else if (v8->frame->wants_lines) {
        v8_positions_read(v8, v8_word(v8, object, v8->version->bytecode_positions),
                          &found.positions);
    }
    if (!known) {
        known = arena_alloc(&v8->vm.arena, sizeof *known);
        table_add(&v8->bytecodes, object, TABLE_POINTER(known));
    }
    *known = found;
    known->tenure.witness = v8_witness_of_bytecode(v8);
    return known;
}

static bool still_holds(struct v8 *v8, uint64_t object, struct v8_bytecode *known)
{
    if (!v8_is_there(v8, v8_address(object, 0)))
        return v8_tenure_outlasts_memory(&known->tenure, v8->frame);
    if (hash_header(v8, object) != known->hash ||
        v8_function_key(v8, known->shared) != known->function_key ||
        !has_bytecode(v8, known->shared, object))
        return false;
    v8_tenure_renew(&known->tenure, v8->frame, 0);
    return true;
}

/* If the bytecode has left no trace, the closure may agree with what was known of that address. */
static bool has_moved_away(struct v8 *v8, const struct v8_bytecode *known)
{
    const struct v8_function *function = v8_function_of_frame(v8);
    return function && !known->tenure.is_contested && v8_function_is(function, known->function);
}

static const struct v8_bytecode *find_or_recall(struct v8 *v8, uint64_t object, bool is_certain)
{
    struct v8_bytecode *known = table_get(&v8->bytecodes, object).pointer;
    if (is_certain && known &&
        v8_tenure_holds(&known->tenure, v8->frame, v8_witness_of_bytecode(v8)))
        return known;
    uint64_t moved = v8_as(v8, object, v8->symbols->bytecode_type);
    uint64_t shared = moved ? find_owner(v8, moved) : 0;
    if (shared)
        return learn(v8, moved, shared, table_get(&v8->bytecodes, moved).pointer);
    return is_certain && known && (still_holds(v8, object, known) || has_moved_away(v8, known))
               ? known
               : NULL;
}

const struct v8_bytecode *v8_bytecode_of_frame(struct v8 *v8, uint64_t object, bool is_certain)
{
    const struct v8_bytecode *found = find_or_recall(v8, object, is_certain);
    return found && !v8_tenure_is_in_doubt(&found->tenure, v8->frame) ? found : NULL;
}

/* A handler saves its offset in the frame only before a call. It is from the tagged pointer. */
static int64_t offset_in_bytecode(struct v8 *v8, uint64_t object, bool is_in_handler)
{
    const struct registers *registers = v8->frame->registers;
    bool is_aarch64 = v8->frame->cpu->elf_machine == EM_AARCH64;
    unsigned bytecode = is_aarch64 ? AARCH64_BYTECODE_REGISTER : X86_BYTECODE_REGISTER;
    unsigned offset = is_aarch64 ? AARCH64_OFFSET_REGISTER : X86_OFFSET_REGISTER;
    uint64_t first = v8->symbols->bytecode_data - 1;
    if (is_in_handler && v8->frame->wants_lines && registers_has(registers, offset) &&
        registers_has(registers, bytecode) && registers->values[bytecode] == object &&
        registers->values[offset] - first < (uint32_t)v8_smi(v8, object, V8_ARRAY_LENGTH))
        return (int64_t)(registers->values[offset] - first);
    return v8_smi_value(v8_slot(v8, V8_SLOT_BYTECODE_OFFSET)) - (int64_t)first;
}

bool v8_add_interpreted(struct v8 *v8, bool is_certain, bool is_in_handler)
{
    uint64_t object = v8_slot(v8, V8_SLOT_BYTECODE);
    const struct v8_bytecode *bytecode = v8_bytecode_of_frame(v8, object, is_certain);
    if (!bytecode)
        return false;
    /* A baseline frame has an object in place of the offset. */
    bool has_offset = !v8_is_pointer(v8_slot(v8, V8_SLOT_BYTECODE_OFFSET));
    int64_t offset = offset_in_bytecode(v8, object, is_in_handler);
    v8_add_call(v8, bytecode->function,
                has_offset ? v8_positions_find(&bytecode->positions, offset).in_source
                           : V8_NO_POSITION);
    return true;
}
