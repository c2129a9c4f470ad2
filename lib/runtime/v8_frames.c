#include "runtime/v8_frames.h"

#include "runtime/v8_bytecode.h"
#include "runtime/v8_copies.h"
#include "runtime/v8_inlining.h"
#include "runtime/v8_leaf.h"

/* A search of a page that found nothing is slow, and is not made again for this long. */
#define SEARCH_PAUSE_NS (100 * NS_PER_MS)
#define SEARCHED_PAGE_SIZE (4 * KIB)

enum {
    MOST_SEARCHED_PAGES = 4096
};

/* Whether the frame at the frame pointer is a function's, and no stub's. */
static bool is_function_frame(const struct v8 *v8)
{
    return v8_is_pointer(v8_slot(v8, V8_SLOT_MARKER));
}

static bool has_marker(const struct v8 *v8, uint32_t frame_type)
{
    return frame_type && v8_slot(v8, V8_SLOT_MARKER) == (uint64_t)frame_type << 1;
}

static void add_unknown(struct v8 *v8)
{
    v8_add_call(v8, NULL, V8_NO_POSITION);
}

/* The step by the frame pointer will pass over that caller. */
static void add_lost_caller(struct v8 *v8)
{
    if (is_function_frame(v8) && !v8_add_interpreted(v8, false, false))
        add_unknown(v8);
}

static void add_worker(struct v8 *v8, const struct v8_builtin *builtin)
{
    v8->frame->keeps_native = v8_build_of(v8)->builtins.have_symbols && !v8->frame->is_anonymous;
    if (!v8->frame->keeps_native)
        v8_add_label(v8, V8_BUILTIN_PREFIX, builtin->name);
}

/* Until the frame has been filled in, the time is the caller's. */
static void add_interpreter(struct v8 *v8, bool is_in_handler)
{
    if (is_function_frame(v8) && v8_slot(v8, V8_SLOT_BYTECODE_OFFSET) &&
        !v8_add_interpreted(v8, true, is_in_handler))
        add_unknown(v8);
}

static void read_builtin(struct v8 *v8, const struct v8_builtin *builtin, uint64_t elf_address)
{
    if (builtin->role == V8_HANDLER) {
        add_interpreter(v8, !v8->frame->is_caller);
        return;
    }
    enum v8_footing footing = builtin->role == V8_DEOPTIMISER
                                  ? V8_HAS_LOST_CALLER
                                  : v8_footing_in_builtin(v8, builtin, elf_address);
    if (builtin->role == V8_WORKER || builtin->role == V8_DEOPTIMISER)
        add_worker(v8, builtin);
    if (footing == V8_HAS_LOST_CALLER)
        add_lost_caller(v8);
    else if (footing == V8_HAS_FRAME && builtin->role == V8_INTERPRETER)
        add_interpreter(v8, false);
    else if (footing == V8_HAS_FRAME && builtin->role == V8_GLUE && is_function_frame(v8))
        v8_add_interpreted(v8, false, false);
}

/* In a prologue the frame cannot yet say whose the bytecode is, so the time may be the caller's. */
static void add_baseline(struct v8 *v8, const struct v8_code *code, bool has_frame)
{
    uint64_t own = has_frame ? v8_slot(v8, V8_SLOT_BYTECODE) : 0;
    const struct v8_bytecode *bytecode =
        v8_bytecode_of_frame(v8, code->data, !own || own == code->data);
    int64_t offset = (int64_t)(v8->frame->address - code->start);
    if (bytecode || offset >= (int64_t)code->prologue_size)
        v8_add_call(v8, bytecode ? bytecode->function : NULL,
                    v8_positions_find(&code->positions, offset).in_source);
}

/* Code that was first seen after the sample may have taken the place of what ran then. */
static bool may_be_newer(struct v8 *v8, const struct v8_code *code, bool has_frame)
{
    if (v8_tenure_is_older(&code->tenure, v8->frame))
        return false;
    if (code->tenure.is_contested)
        return true;
    const struct v8_function *function = has_frame ? v8_function_of_frame(v8) : NULL;
    return function && !v8_function_is(function, code->function);
}

static void read_code(struct v8 *v8, const struct v8_code *code)
{
    enum v8_footing footing = v8_footing_in_code(v8, code);
    if (code->tier == V8_BASELINE)
        add_baseline(v8, code, footing == V8_HAS_FRAME);
    else if (code->tier == V8_OPTIMISED && may_be_newer(v8, code, footing == V8_HAS_FRAME))
        add_unknown(v8);
    else if (code->tier == V8_OPTIMISED)
        v8_inlining_add_calls(v8, code);
    else if (code->tier == V8_REGEXP)
        v8_add_label(v8, "", "<regexp>");
    else if (footing == V8_HAS_FRAME)
        add_interpreter(v8, false); /* a function may have its own copy of the trampoline */
    if (footing == V8_HAS_LOST_CALLER)
        add_lost_caller(v8);
}

/* WebAssembly's code is not on the heap, and only its frames say what it is. */
static bool read_wasm(struct v8 *v8)
{
    if (!has_marker(v8, v8->symbols->wasm_frame))
        return false;
    v8_add_label(v8, "", "<wasm>");
    return true;
}

/* Sets `elf_address` instead if the address turns out to be in a copy of the builtins. */
static const struct v8_code *search(struct v8 *v8, uint64_t *elf_address)
{
    const struct vm_frame *frame = v8->frame;
    uint64_t page = frame->address / SEARCHED_PAGE_SIZE;
    if (frame->sampled_at_ns < table_get(&v8->searched_pages, page).number)
        return NULL;
    bool is_elsewhere;
    const struct v8_code *code = v8_code_search(v8, frame->address, &is_elsewhere);
    if (code || !is_elsewhere || (*elf_address = v8_copies_search(v8, frame->address)))
        return code;
    if (v8->searched_pages.count >= MOST_SEARCHED_PAGES)
        table_deinit(&v8->searched_pages);
    table_put(&v8->searched_pages, page, TABLE_NUMBER(frame->sampled_at_ns + SEARCH_PAUSE_NS));
    return NULL;
}

/* Returns the ELF address if it is a builtin's after all, and otherwise 0. */
static uint64_t read_anonymous(struct v8 *v8)
{
    uint64_t elf_address = v8_copies_recall(v8, v8->frame->address);
    if (elf_address)
        return elf_address;
    const struct v8_code *code = v8_code_recall(v8, v8->frame->address);
    if (!code && read_wasm(v8))
        return 0;
    code = code ? code : search(v8, &elf_address);
    if (code)
        read_code(v8, code);
    else if (!elf_address && !has_marker(v8, v8->symbols->wasm_to_js_frame) &&
             !has_marker(v8, v8->symbols->js_to_wasm_frame))
        add_unknown(v8);
    return elf_address;
}

bool v8_read_frame(struct vm *vm, struct vm_frame *frame)
{
    struct v8 *v8 = (struct v8 *)vm;
    const struct v8_build *build = v8_build_of(v8);
    if (!frame->wants_names)
        return false;
    v8->frame = frame;
    v8->memory = frame->memory;
    v8->memory->is_one_off =
        true; /* what has just been checked is seldom checked in the next view */
    v8->version = &build->version;
    v8->symbols = &build->symbols;

    frame->rule.kind = RULE_FRAME_POINTER;
    uint64_t elf_address = frame->is_anonymous ? read_anonymous(v8) : frame->elf_address;
    /* Deoptimisation makes frames that return to the very start of a builtin. */
    const struct v8_builtin *builtin =
        elf_address ? v8_builtins_find(&build->builtins, elf_address + frame->is_caller) : NULL;
    if (builtin)
        read_builtin(v8, builtin, elf_address);
    return builtin || frame->is_anonymous;
}
