#include "runtime/hotspot_frames.h"

#include "built_in.h"
#include "runtime/hotspot_callers.h"
#include "runtime/hotspot_interpreter.h"
#include "runtime/hotspot_routines.h"

enum {
    MOST_FLAGS = 4096
};

static const struct place ABOVE_FRAME_POINTER = {JVM_RECORD_SIZE, PLACE_FP};

static bool try_shape(struct hotspot *jvm, enum hotspot_shape shape, uint32_t frame_size)
{
    return hotspot_try_rule(jvm, hotspot_rule_of_shape(jvm, shape, frame_size));
}

/* For code that was interrupted while it had something pushed, or no frame. */
static bool try_unusual_size(struct hotspot *jvm, const struct hotspot_site *site)
{
    const struct hotspot_blob *blob = site->blob;
    uint32_t pushed = hotspot_scopes_find(jvm, blob, site->pc, true).pushed;
    return try_shape(jvm, SHAPE_WHOLE, blob->frame_size + pushed) || try_shape(jvm, SHAPE_NONE, 0);
}

static void unwind_nmethod(struct hotspot *jvm, struct hotspot_site *site)
{
    struct vm_frame *frame = jvm->frame;
    uint32_t size = site->blob->frame_size + site->scopes.pushed;
    bool is_certain = frame->is_caller && (site->scopes.is_exact || site->role == SITE_DEOPTIMISED);
    /* Then the walk will find that the copy was too short. */
    bool is_cut = hotspot_register(jvm, frame->cpu->sp) + size >
                  frame->stack.address + frame->stack.bytes.len;
    if (is_certain || is_cut)
        frame->rule = hotspot_rule_of_shape(jvm, site->shape, size);
    else if (!try_shape(jvm, site->shape, size) &&
             (frame->is_caller || !try_unusual_size(jvm, site)))
        hotspot_try_rule(jvm, hotspot_site_scan(jvm, site, frame->is_caller));
}

static void read_nmethod(struct hotspot *jvm, struct hotspot_site *site)
{
    struct vm_frame *frame = jvm->frame;
    unwind_nmethod(jvm, site);
    if (!frame->wants_names)
        return;
    if (site->role == SITE_DEOPTIMISED) {
        uint64_t slot = hotspot_register(jvm, frame->cpu->sp) + site->blob->original_pc_offset;
        struct hotspot_site *original = hotspot_site_find(jvm, hotspot_stack_word(jvm, slot), true);
        if (original && original->blob == site->blob)
            site = original;
    }
    hotspot_site_add_calls(jvm, site, frame->calls);
}

/* As a stub's own description has it. */
static bool try_usual_stub(struct hotspot *jvm, const struct hotspot_site *site)
{
    uint32_t size = site->blob->frame_size;
    struct unwind_rule linked = hotspot_rule_of_record(ABOVE_FRAME_POINTER);
    if (site->shape == SHAPE_LEFT && hotspot_try_transit(jvm, &jvm->cpu->leaving))
        return true;
    if (site->shape != SHAPE_WHOLE && try_shape(jvm, site->shape, size))
        return true;
    if (site->has_record && (hotspot_try_rule(jvm, linked) || hotspot_try_call_of(jvm, site)))
        return true;
    /* To deoptimise, a stub makes itself a new frame below the ones that it unpacks. */
    return jvm->frame->is_caller && size &&
           (try_shape(jvm, SHAPE_WHOLE, size) || hotspot_try_rule(jvm, linked));
}

static bool try_unusual_stub(struct hotspot *jvm, const struct hotspot_site *site)
{
    /* On x86-64 the barrier at a method's entry has a word between the two of its record. */
    const struct unwind_rule in_entry_barrier = {.kind = RULE_PLACES,
                                                 .cfa = {3 * JVM_WORD, PLACE_FP},
                                                 .return_address = {-JVM_WORD, PLACE_CFA},
                                                 .fp = {0, PLACE_FP}};
    uint32_t size = site->blob->frame_size;
    /* It may be copying a word within its frame, by a push and a pop. */
    return (size &&
            (try_shape(jvm, SHAPE_WHOLE, size) || try_shape(jvm, SHAPE_WHOLE, size + JVM_WORD))) ||
           (!jvm->frame->is_caller && hotspot_try_transit(jvm, &jvm->cpu->leaving)) ||
           hotspot_try_pushed(jvm) || hotspot_try_rule(jvm, in_entry_barrier);
}

static void unwind_stub(struct hotspot *jvm, struct hotspot_site *site)
{
    if (try_usual_stub(jvm, site))
        return;
    struct unwind_rule scanned = hotspot_site_scan(jvm, site, jvm->frame->is_caller);
    if (hotspot_try_rule(jvm, scanned) || try_unusual_stub(jvm, site))
        return;
    /* In a stripped JVM, where a stub starts is not known. */
    if (site->blob->kind == BLOB_STUBS && hotspot_try_call_of(jvm, site))
        return;
    /* Any library may call one of JNI's, and only the walk can check that. */
    jvm->frame->rule = scanned;
}

static void read_glue(struct hotspot *jvm, const struct hotspot_site *site)
{
    struct vm_frame *frame = jvm->frame;
    uint32_t size = site->blob->frame_size;
    if (frame->is_caller) {
        /* An adapter calls the JVM to mend a call. Only on aarch64 does it make a record first. */
        if (frame->cpu == &cpu_aarch64)
            hotspot_try_rule(jvm, hotspot_rule_of_record(ABOVE_FRAME_POINTER));
    } else if (!hotspot_try_transit(jvm, &jvm->cpu->entering) && size &&
               try_shape(jvm, SHAPE_WHOLE, size)) {
        /* Among a compiled method's stubs is its handler of exceptions. */
        vm_frame_add(frame, hotspot_blob_function(jvm, site->blob), 0);
    }
}

static void read_site(struct hotspot *jvm, struct hotspot_site *site)
{
    struct vm_frame *frame = jvm->frame;
    switch (site->role) {
    case SITE_INTERPRETER:
    case SITE_ENTERING:
    case SITE_FILLING:
    case SITE_LEAVING:
    case SITE_UNPACKED:
        hotspot_read_interpreted(jvm, site->role);
        break;
    case SITE_NMETHOD:
    case SITE_DEOPTIMISED:
        read_nmethod(jvm, site);
        break;
    case SITE_GLUE:
        read_glue(jvm, site);
        break;
    case SITE_CALL_STUB:
        if (frame->is_caller)
            frame->rule = hotspot_rule_of_record(ABOVE_FRAME_POINTER);
        else
            unwind_stub(jvm, site);
        break;
    case SITE_BARRIER:
    case SITE_THAW:
        /* Frames on the heap change with every return and yield, so it is too late to read them. */
        hotspot_try_carrier(jvm);
        vm_frame_add(frame, site->role == SITE_THAW ? site->function : NULL, 0);
        break;
    case SITE_STUB:
        unwind_stub(jvm, site);
        vm_frame_add(frame, site->function, 0);
        break;
    }
}

static bool is_flag_set(struct hotspot *jvm, struct str name)
{
    uint64_t flag = hotspot_read(jvm, 0, JVM_FLAGS), count = hotspot_read(jvm, 0, JVM_FLAG_COUNT);
    for (size_t i = 0; i < count && i < MOST_FLAGS; i++, flag += jvm->layout.sizes[JVM_FLAG])
        if (str_equal(hotspot_constant_text(&jvm->vm, hotspot_read(jvm, flag, JVM_FLAG_NAME)),
                      name))
            return remote_u8(jvm->memory, hotspot_read(jvm, flag, JVM_FLAG_ADDRESS));
    return false;
}

/* False until the JVM has started far enough to run Java. */
static bool open_jvm(struct hotspot *jvm)
{
    const struct cpu *cpu = jvm->frame->cpu;
    jvm->release = hotspot_build_of(&jvm->vm)->release;
    jvm->cpu = HAS_CAPSTONE && cpu == &cpu_x86_64 ? &hotspot_x86_64
               : cpu == &cpu_aarch64              ? &hotspot_aarch64
                                                  : NULL;
    if (!jvm->cpu)
        return false;
    if (!jvm->has_layout)
        jvm->has_layout = hotspot_layout_read(&jvm->layout, &jvm->vm, jvm->memory);
    if (!jvm->has_layout)
        return false;
    jvm->call_stub_return = hotspot_read(jvm, 0, JVM_CALL_STUB_RETURN);
    if (!hotspot_heaps_read(jvm) || !hotspot_codelets_read(jvm))
        return false;
    jvm->records_every_scope = is_flag_set(jvm, STR("DebugNonSafepoints"));
    return true;
}

bool hotspot_read_frame(struct vm *vm, struct vm_frame *frame)
{
    struct hotspot *jvm = (struct hotspot *)vm;
    if (!frame->is_anonymous)
        return false;
    jvm->frame = frame;
    jvm->memory = frame->memory;
    jvm->memory->is_one_off = true;
    if ((!jvm->interpreter_end && !open_jvm(jvm)) || !hotspot_heap_of(jvm, frame->address))
        return false;
    hotspot_keep_up(jvm);
    struct hotspot_site *site =
        hotspot_site_find(jvm, frame->address + frame->is_caller, frame->is_caller);
    size_t count = frame->calls->count;
    if (site && (site->is_return_address || !frame->is_caller))
        read_site(jvm, site);
    /* Generated code never starts a thread, so a return address of 0 is no root. */
    frame->rule.needs_proof = true;
    if (frame->rule.kind == RULE_UNKNOWN && frame->calls->count == count)
        vm_frame_add(frame, NULL, 0);
    return true;
}

void hotspot_deinit(struct vm *vm)
{
    struct hotspot *jvm = (struct hotspot *)vm;
    array_deinit(&jvm->codelets);
    array_deinit(&jvm->stubs);
    table_deinit(&jvm->blobs);
    table_deinit(&jvm->sites);
    table_deinit(&jvm->methods);
    buffer_deinit(&jvm->instructions);
}
