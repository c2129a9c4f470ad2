#include "runtime/hotspot_blobs.h"

#include "process/kernel_clock.h"
#include "runtime/hotspot_methods.h"

/* Until JDK 19 a sweeper frees code too, but only in its fourth pass after that last ran. */
#define TRUSTED_FOR_NS (40 * NS_PER_MS)
#define LARGEST_BLOB (64 * MIB)
#define LARGEST_FRAME MIB

enum {
    LARGEST_SEGMENT_SHIFT = 16,
    FREE_SEGMENT = 0xff,
    MOST_HOPS = 8192,
    LONGEST_BLOB_NAME = 64
};

bool hotspot_heaps_read(struct hotspot *jvm)
{
    jvm->memory->has_failed = false;
    uint64_t list = hotspot_read(jvm, 0, JVM_CODE_HEAPS);
    uint64_t count = list ? hotspot_read(jvm, list, JVM_ARRAY_LENGTH) : 0;
    if (!count || count > JVM_MOST_CODE_HEAPS)
        return false;
    uint64_t items = hotspot_read(jvm, list, JVM_ARRAY_ITEMS);
    for (size_t i = 0; i < count; i++) {
        uint64_t heap = remote_u64(jvm->memory, items + i * JVM_WORD);
        uint64_t memory = heap + hotspot_offset(jvm, JVM_HEAP_MEMORY);
        uint64_t map = heap + hotspot_offset(jvm, JVM_HEAP_SEGMENT_MAP);
        jvm->heaps[i] = (struct hotspot_heap){
            hotspot_read(jvm, memory, JVM_SPACE_START), hotspot_read(jvm, memory, JVM_SPACE_END),
            hotspot_read(jvm, map, JVM_SPACE_START),
            (unsigned)hotspot_read(jvm, heap, JVM_HEAP_SEGMENT_SHIFT)};
        if (jvm->memory->has_failed || jvm->heaps[i].segment_shift > LARGEST_SEGMENT_SHIFT)
            return false;
    }
    jvm->heap_count = count;
    return true;
}

const struct hotspot_heap *hotspot_heap_of(const struct hotspot *jvm, uint64_t address)
{
    for (size_t i = 0; i < jvm->heap_count; i++)
        if (address >= jvm->heaps[i].start && address < jvm->heaps[i].end)
            return &jvm->heaps[i];
    return NULL;
}

/* A heap's map has a byte for each segment, which says how far to go back towards its block. */
static uint64_t find_start(struct hotspot *jvm, const struct hotspot_heap *heap, uint64_t address)
{
    uint64_t segment = (address - heap->start) >> heap->segment_shift;
    for (size_t hops = 0; hops < MOST_HOPS; hops++) {
        uint8_t back = remote_u8(jvm->memory, heap->segment_map + segment);
        if (jvm->memory->has_failed || back == FREE_SEGMENT || back > segment)
            break;
        if (!back)
            return heap->start + (segment << heap->segment_shift) +
                   jvm->layout.sizes[JVM_HEAP_BLOCK];
        segment -= back;
    }
    return 0;
}

static bool is_nmethod(const struct hotspot_blob *blob)
{
    return blob->kind == BLOB_COMPILED || blob->kind == BLOB_WRAPPER;
}

/* No two compilations have the same id. 0 if the block is free. */
static uint64_t read_identity(struct hotspot *jvm, const struct hotspot_blob *blob)
{
    if (!hotspot_read(jvm, blob->address - jvm->layout.sizes[JVM_HEAP_BLOCK], JVM_BLOCK_IS_USED))
        return 0;
    uint64_t parts[] = {hotspot_read(jvm, blob->address, JVM_BLOB_NAME),
                        hotspot_read(jvm, blob->address, JVM_BLOB_SIZE),
                        is_nmethod(blob) ? hotspot_read(jvm, blob->address, JVM_NMETHOD_COMPILE_ID)
                                         : 0};
    return hash_continue(0, parts, sizeof parts);
}

bool hotspot_blob_confirm(struct hotspot *jvm, struct hotspot_blob *blob)
{
    if (blob->is_freed || hotspot_is_trusted(jvm, JVM_CODE, blob->checked, TRUSTED_FOR_NS))
        return !blob->is_freed;
    jvm->memory->has_failed = false;
    uint64_t identity = read_identity(jvm, blob);
    if (jvm->memory->has_failed)
        return hotspot_outlives_process(jvm, blob->checked);
    blob->checked = hotspot_check_now(jvm, JVM_CODE);
    blob->is_freed = identity != blob->identity;
    return !blob->is_freed;
}

static enum hotspot_blob_kind kind_of(struct str name)
{
    static const struct {
        const char *prefix;
        enum hotspot_blob_kind kind;
    } kinds[] = {{"nmethod", BLOB_COMPILED},       {"native nmethod", BLOB_WRAPPER},
                 {"StubRoutines", BLOB_STUBS},     {"vtable chunks", BLOB_DISPATCH},
                 {"I2C/C2I adapters", BLOB_GLUE},  {"MethodHandles adapters", BLOB_GLUE},
                 {"InlineCacheBuffer", BLOB_GLUE}, {"native signature handlers", BLOB_GLUE}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (str_starts(name, str_from(kinds[i].prefix)))
            return kinds[i].kind;
    return BLOB_OTHER;
}

static void read_joined_nmethod(struct hotspot *jvm, struct hotspot_blob *blob)
{
    uint64_t address = blob->address;
    blob->entry = hotspot_read(jvm, address, JVM_NMETHOD_ENTRY);
    blob->deopt_handlers[0] = hotspot_read(jvm, address, JVM_NMETHOD_DEOPT);
    blob->deopt_handlers[1] = hotspot_read(jvm, address, JVM_NMETHOD_HANDLE_DEOPT);
    blob->pcs = address + hotspot_read(jvm, address, JVM_NMETHOD_PCS_OFFSET);
    blob->pcs_end = address + hotspot_read(jvm, address, JVM_NMETHOD_PCS_END_OFFSET);
    blob->scopes = hotspot_read(jvm, address, JVM_NMETHOD_SCOPES);
    blob->metadata = address + hotspot_read(jvm, address, JVM_NMETHOD_METADATA_OFFSET);
}

static void read_split_nmethod(struct hotspot *jvm, struct hotspot_blob *blob)
{
    uint64_t address = blob->address;
    uint64_t data = hotspot_read(jvm, address, JVM_NMETHOD_IMMUTABLE_DATA);
    blob->entry = blob->code + hotspot_read(jvm, address, JVM_NMETHOD_ENTRY_OFFSET);
    blob->deopt_handlers[0] = address + hotspot_read(jvm, address, JVM_NMETHOD_DEOPT_OFFSET);
    blob->deopt_handlers[1] = address + hotspot_read(jvm, address, JVM_NMETHOD_HANDLE_DEOPT_OFFSET);
    blob->pcs = data + hotspot_read(jvm, address, JVM_NMETHOD_PCS_OFFSET);
    blob->pcs_end = blob->scopes = data + hotspot_read(jvm, address, JVM_NMETHOD_SCOPES_OFFSET);
    blob->metadata = hotspot_read(jvm, address, JVM_BLOB_MUTABLE_DATA) +
                     hotspot_read(jvm, address, JVM_BLOB_RELOCATIONS_SIZE);
}

static void read_nmethod(struct hotspot *jvm, struct hotspot_blob *blob)
{
    const uint32_t ordinary_entry = UINT32_MAX;
    uint64_t address = blob->address;
    blob->method = hotspot_read(jvm, address, JVM_NMETHOD_METHOD);
    blob->stubs = address + hotspot_read(jvm, address, JVM_NMETHOD_STUBS_OFFSET);
    blob->original_pc_offset = (uint32_t)hotspot_read(jvm, address, JVM_NMETHOD_ORIGINAL_PC_OFFSET);
    if (hotspot_read(jvm, address, JVM_NMETHOD_ENTRY_BCI) != ordinary_entry)
        blob->osr_entry = hotspot_read(jvm, address, JVM_NMETHOD_OSR_ENTRY);
    if (hotspot_has(jvm, JVM_NMETHOD_IMMUTABLE_DATA))
        read_split_nmethod(jvm, blob);
    else
        read_joined_nmethod(jvm, blob);
}

/* Most names are constants, but a few are made at run time. */
static struct str read_name(struct hotspot *jvm, uint64_t blob, char room[LONGEST_BLOB_NAME])
{
    uint64_t address = hotspot_read(jvm, blob, JVM_BLOB_NAME);
    struct str name = hotspot_constant_text(&jvm->vm, address);
    if (name.len || !remote_try(jvm->memory, address, room, LONGEST_BLOB_NAME))
        return name;
    name = (struct str){room, LONGEST_BLOB_NAME};
    return str_take_until(&name, '\0');
}

static const struct vm_function *name_blob(struct hotspot *jvm, const struct hotspot_blob *blob,
                                           struct str name)
{
    if (is_nmethod(blob) || blob->kind == BLOB_GLUE)
        return NULL;
    if (blob->kind != BLOB_OTHER)
        name = blob->kind == BLOB_STUBS ? STR("StubRoutines") : STR("dispatch_stub");
    return vm_add_function(&jvm->vm, name, STR(""), STR(""));
}

static struct hotspot_blob *read_blob(struct hotspot *jvm, uint64_t address, bool follows_another)
{
    char room[LONGEST_BLOB_NAME];
    struct str name = read_name(jvm, address, room);
    uint64_t frame_size = hotspot_read(jvm, address, JVM_BLOB_FRAME_WORDS) * JVM_WORD;
    struct hotspot_blob found = {
        .kind = kind_of(name),
        .address = address,
        .code = hotspot_has(jvm, JVM_BLOB_CODE)
                    ? hotspot_read(jvm, address, JVM_BLOB_CODE)
                    : address + hotspot_read(jvm, address, JVM_BLOB_CODE_OFFSET),
        .code_end = address + hotspot_read(jvm, address, JVM_BLOB_DATA_OFFSET),
        .frame_size = frame_size <= LARGEST_FRAME ? (uint32_t)frame_size : 0,
        .checked = hotspot_check_now(jvm, JVM_CODE)};
    if (is_nmethod(&found))
        read_nmethod(jvm, &found);
    found.identity = read_identity(jvm, &found);
    if (jvm->memory->has_failed || !name.len || !found.identity || found.code < address ||
        found.code > found.code_end || found.code_end - address > LARGEST_BLOB)
        return NULL;
    found.function = name_blob(jvm, &found, name);
    /* Stubs are seldom made once the JVM has started. */
    if ((is_nmethod(&found) || follows_another) &&
        hotspot_count_purges(jvm, JVM_CODE, follows_another))
        found.there_since_ns = kernel_clock_now_ns();
    struct hotspot_blob *blob = arena_alloc(&jvm->vm.arena, sizeof *blob);
    *blob = found;
    table_put(&jvm->blobs, address, TABLE_POINTER(blob));
    return blob;
}

const struct vm_function *hotspot_blob_function(struct hotspot *jvm, struct hotspot_blob *blob)
{
    if (!blob->function && is_nmethod(blob))
        blob->function =
            hotspot_method_call(jvm, hotspot_method_find(jvm, blob->method), 0).function;
    return blob->function;
}

struct hotspot_blob *hotspot_blob_find(struct hotspot *jvm, uint64_t address)
{
    const struct hotspot_heap *heap = hotspot_heap_of(jvm, address);
    jvm->memory->has_failed = false;
    uint64_t start = heap ? find_start(jvm, heap, address) : 0;
    if (!start)
        return NULL;
    struct hotspot_blob *blob = table_get(&jvm->blobs, start).pointer;
    if (!blob || !hotspot_blob_confirm(jvm, blob))
        blob = read_blob(jvm, start, blob);
    if (!blob || jvm->frame->sampled_at_ns < blob->there_since_ns)
        return NULL;
    return address >= blob->code && address < blob->code_end ? blob : NULL;
}
