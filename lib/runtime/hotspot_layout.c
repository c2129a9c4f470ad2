#include "runtime/hotspot_layout.h"

#include "base/cursor.h"
#include "symbol/symtab.h"

#include <stdio.h>

enum {
    MOST_ENTRIES = 4096,
    LARGEST_ENTRY = 128,
    LARGEST_TYPE = 4096
};

static const unsigned releases[] = {11, 17, 21, 25};

/* A field that has moved or was renamed has a row for each name. */
static const struct {
    enum hotspot_field field;
    const char *type, *name;
} field_names[] = {
    {JVM_CODE_HEAPS, "CodeCache", "_heaps"},
    {JVM_INTERPRETER, "AbstractInterpreter", "_code"},
    {JVM_CALL_STUB_RETURN, "StubRoutines", "_call_stub_return_address"},
    {JVM_JAVA_HEAP, "Universe", "_collectedHeap"},
    {JVM_COUNTERS_START, "PerfMemory", "_start"},
    {JVM_COUNTERS_END, "PerfMemory", "_top"},
    {JVM_FLAGS, "JVMFlag", "flags"},
    {JVM_FLAG_COUNT, "JVMFlag", "numFlags"},
    {JVM_FLAG_NAME, "JVMFlag", "_name"},
    {JVM_FLAG_ADDRESS, "JVMFlag", "_addr"},
    {JVM_JAVA_HEAP_COLLECTIONS, "CollectedHeap", "_total_collections"},
    {JVM_ARRAY_LENGTH, "GenericGrowableArray", "_len"},
    {JVM_ARRAY_LENGTH, "GrowableArrayBase", "_len"},
    {JVM_ARRAY_ITEMS, "GrowableArray<int>", "_data"},
    {JVM_HEAP_MEMORY, "CodeHeap", "_memory"},
    {JVM_HEAP_SEGMENT_MAP, "CodeHeap", "_segmap"},
    {JVM_HEAP_SEGMENT_SHIFT, "CodeHeap", "_log2_segment_size"},
    {JVM_SPACE_START, "VirtualSpace", "_low_boundary"},
    {JVM_SPACE_END, "VirtualSpace", "_high_boundary"},
    {JVM_BLOCK_IS_USED, "HeapBlock::Header", "_used"},
    {JVM_QUEUE_START, "StubQueue", "_stub_buffer"},
    {JVM_QUEUE_LIMIT, "StubQueue", "_buffer_limit"},
    {JVM_QUEUE_USED, "StubQueue", "_queue_end"},
    {JVM_CODELET_SIZE, "InterpreterCodelet", "_size"},
    {JVM_CODELET_DESCRIPTION, "InterpreterCodelet", "_description"},
    {JVM_BLOB_NAME, "CodeBlob", "_name"},
    {JVM_BLOB_SIZE, "CodeBlob", "_size"},
    {JVM_BLOB_FRAME_WORDS, "CodeBlob", "_frame_size"},
    {JVM_BLOB_DATA_OFFSET, "CodeBlob", "_data_offset"},
    {JVM_NMETHOD_METHOD, "CompiledMethod", "_method"},
    {JVM_NMETHOD_METHOD, "nmethod", "_method"},
    {JVM_NMETHOD_COMPILE_ID, "nmethod", "_compile_id"},
    {JVM_NMETHOD_ENTRY_BCI, "nmethod", "_entry_bci"},
    {JVM_NMETHOD_OSR_ENTRY, "nmethod", "_osr_entry_point"},
    {JVM_NMETHOD_ORIGINAL_PC_OFFSET, "nmethod", "_orig_pc_offset"},
    {JVM_NMETHOD_PCS_OFFSET, "nmethod", "_scopes_pcs_offset"},
    {JVM_NMETHOD_STUBS_OFFSET, "nmethod", "_stub_offset"},
    {JVM_PC_OFFSET, "PcDesc", "_pc_offset"},
    {JVM_PC_SCOPE, "PcDesc", "_scope_decode_offset"},
    {JVM_METHOD_CONST, "Method", "_constMethod"},
    {JVM_CONST_POOL, "ConstMethod", "_constants"},
    {JVM_CONST_FLAGS, "ConstMethod", "_flags"},
    {JVM_CONST_FLAGS, "ConstMethod", "_flags._flags"},
    {JVM_CONST_WORDS, "ConstMethod", "_constMethod_size"},
    {JVM_CONST_CODE_SIZE, "ConstMethod", "_code_size"},
    {JVM_CONST_NAME_INDEX, "ConstMethod", "_name_index"},
    {JVM_POOL_CLASS, "ConstantPool", "_pool_holder"},
    {JVM_POOL_CACHE, "ConstantPool", "_cache"},
    {JVM_POOL_LENGTH, "ConstantPool", "_length"},
    {JVM_CLASS_NAME, "Klass", "_name"},
    {JVM_SYMBOL_LENGTH, "Symbol", "_length"},
    {JVM_SYMBOL_BODY, "Symbol", "_body"},
    {JVM_BLOB_CODE, "CodeBlob", "_code_begin"},
    {JVM_NMETHOD_ENTRY, "nmethod", "_verified_entry_point"},
    {JVM_NMETHOD_DEOPT, "CompiledMethod", "_deopt_handler_begin"},
    {JVM_NMETHOD_HANDLE_DEOPT, "CompiledMethod", "_deopt_mh_handler_begin"},
    {JVM_NMETHOD_SCOPES, "CompiledMethod", "_scopes_data_begin"},
    {JVM_NMETHOD_METADATA_OFFSET, "nmethod", "_metadata_offset"},
    {JVM_NMETHOD_PCS_END_OFFSET, "nmethod", "_dependencies_offset"},
    {JVM_BLOB_CODE_OFFSET, "CodeBlob", "_code_offset"},
    {JVM_BLOB_MUTABLE_DATA, "CodeBlob", "_mutable_data"},
    {JVM_BLOB_RELOCATIONS_SIZE, "CodeBlob", "_relocation_size"},
    {JVM_NMETHOD_IMMUTABLE_DATA, "nmethod", "_immutable_data"},
    {JVM_NMETHOD_ENTRY_OFFSET, "nmethod", "_verified_entry_offset"},
    {JVM_NMETHOD_DEOPT_OFFSET, "nmethod", "_deopt_handler_offset"},
    {JVM_NMETHOD_HANDLE_DEOPT_OFFSET, "nmethod", "_deopt_mh_handler_offset"},
    {JVM_NMETHOD_SCOPES_OFFSET, "nmethod", "_scopes_data_offset"},
    {JVM_CLASS_SOURCE_INDEX, "InstanceKlass", "_source_file_name_index"},
    {JVM_POOL_SOURCE_INDEX, "ConstantPool", "_source_file_name_index"},
};

static const char *const export_names[JVM_EXPORTS] = {
    [EXPORT_FIELDS] = "gHotSpotVMStructs",
    [EXPORT_FIELD_STRIDE] = "gHotSpotVMStructEntryArrayStride",
    [EXPORT_FIELD_TYPE_AT] = "gHotSpotVMStructEntryTypeNameOffset",
    [EXPORT_FIELD_NAME_AT] = "gHotSpotVMStructEntryFieldNameOffset",
    [EXPORT_FIELD_OWN_TYPE_AT] = "gHotSpotVMStructEntryTypeStringOffset",
    [EXPORT_FIELD_IS_STATIC_AT] = "gHotSpotVMStructEntryIsStaticOffset",
    [EXPORT_FIELD_OFFSET_AT] = "gHotSpotVMStructEntryOffsetOffset",
    [EXPORT_FIELD_ADDRESS_AT] = "gHotSpotVMStructEntryAddressOffset",
    [EXPORT_TYPES] = "gHotSpotVMTypes",
    [EXPORT_TYPE_STRIDE] = "gHotSpotVMTypeEntryArrayStride",
    [EXPORT_TYPE_NAME_AT] = "gHotSpotVMTypeEntryTypeNameOffset",
    [EXPORT_TYPE_SIZE_AT] = "gHotSpotVMTypeEntrySizeOffset",
    [EXPORT_CONSTANT_STRIDE] = "gHotSpotVMLongConstantEntryArrayStride",
};

static const char *const type_names[JVM_TYPES] = {[JVM_FLAG] = "JVMFlag",
                                                  [JVM_HEAP_BLOCK] = "HeapBlock",
                                                  [JVM_PC_DESC] = "PcDesc",
                                                  [JVM_CONST_METHOD] = "ConstMethod",
                                                  [JVM_CONSTANT_POOL] = "ConstantPool"};

/* From "OpenJDK 64-Bit Server VM (17.0.9+9) for linux-amd64 JRE (17.0.9+9)". 8 calls itself 1.8. */
static unsigned find_release(const struct elf_file *file)
{
    struct str rest = elf_file_section_bytes(file, ".rodata", NULL);
    rest = rest.len ? rest : elf_file_bytes(file);
    const struct str mark = STR(" JRE (");
    for (const char *found; (found = str_find(rest, mark));) {
        uint64_t release;
        rest = str_between(found + mark.len, str_end(rest));
        str_take(&rest, STR("1."));
        if (str_take_decimal(&rest, &release) && release <= UINT8_MAX)
            return (unsigned)release;
    }
    return 0;
}

static uint64_t find_symbol(const struct elf_file *file, unsigned section_type, const char *name)
{
    GElf_Sym symbol;
    return elf_file_find_symbol(file, section_type, name, &symbol) ? symbol.st_value : 0;
}

struct vm_build *hotspot_find_in(const struct elf_file *file)
{
    if (!find_symbol(file, SHT_DYNSYM, export_names[EXPORT_FIELDS]))
        return NULL;
    struct hotspot_build *own = memory_new(struct hotspot_build);
    struct vm_build *build = &own->vm_build;
    for (size_t i = 0; i < JVM_EXPORTS; i++)
        own->exports[i] = find_symbol(file, SHT_DYNSYM, export_names[i]);
    own->stub_list = find_symbol(file, SHT_SYMTAB, "_ZN12StubCodeDesc5_listE");
    own->release = find_release(file);
    if (own->release)
        snprintf(build->version, sizeof build->version, "%u", own->release & UINT8_MAX);
    build->unreadable = "is none of the versions 11, 17, 21 and 25";
    for (size_t i = 0; i < COUNT_OF(releases); i++)
        if (releases[i] == own->release)
            build->unreadable = NULL;
    return build;
}

struct str hotspot_constant_text(const struct vm *vm, uint64_t address)
{
    struct str text = str_head(elf_file_bytes_at(vm->file, address - vm->load_bias), KIB);
    return str_take_until(&text, '\0');
}

static uint8_t size_of_type(struct str type)
{
    static const struct {
        const char *name;
        uint8_t size;
    } narrow[] = {{"bool", 1}, {"u2", 2},   {"unsigned short", 2}, {"int", 4},
                  {"u4", 4},   {"uint", 4}, {"unsigned int", 4}};
    for (size_t i = 0; i < COUNT_OF(narrow); i++)
        if (str_equal(type, str_from(narrow[i].name)))
            return narrow[i].size;
    return sizeof(uint64_t);
}

/* JVM_FIELDS if it is of no interest. */
static enum hotspot_field find_field(struct str type, struct str name)
{
    for (size_t i = 0; i < COUNT_OF(field_names); i++)
        if (*field_names[i].type == *type.ptr && str_equal(type, str_from(field_names[i].type)) &&
            str_equal(name, str_from(field_names[i].name)))
            return field_names[i].field;
    return JVM_FIELDS;
}

static void read_fields(struct hotspot_layout *layout, const uint64_t *exports, const struct vm *vm,
                        struct remote *memory)
{
    uint64_t entry = exports[EXPORT_FIELDS];
    uint64_t stride = exports[EXPORT_FIELD_STRIDE];
    uint64_t type_at = exports[EXPORT_FIELD_TYPE_AT];
    uint64_t name_at = exports[EXPORT_FIELD_NAME_AT];
    uint64_t own_type_at = exports[EXPORT_FIELD_OWN_TYPE_AT];
    uint64_t is_static_at = exports[EXPORT_FIELD_IS_STATIC_AT];
    uint64_t offset_at = exports[EXPORT_FIELD_OFFSET_AT];
    uint64_t address_at = exports[EXPORT_FIELD_ADDRESS_AT];
    for (size_t i = 0; i < MOST_ENTRIES && stride <= LARGEST_ENTRY; i++, entry += stride) {
        struct str type = hotspot_constant_text(vm, remote_u64(memory, entry + type_at));
        if (!type.len)
            return;
        enum hotspot_field field =
            find_field(type, hotspot_constant_text(vm, remote_u64(memory, entry + name_at)));
        if (field == JVM_FIELDS)
            continue;
        bool is_static = remote_u32(memory, entry + is_static_at);
        layout->fields[field].offset =
            remote_u64(memory, entry + (is_static ? address_at : offset_at));
        layout->fields[field].size =
            size_of_type(hotspot_constant_text(vm, remote_u64(memory, entry + own_type_at)));
    }
}

static void read_sizes(struct hotspot_layout *layout, const uint64_t *exports, const struct vm *vm,
                       struct remote *memory)
{
    uint64_t entry = exports[EXPORT_TYPES];
    uint64_t stride = exports[EXPORT_TYPE_STRIDE];
    uint64_t name_at = exports[EXPORT_TYPE_NAME_AT];
    uint64_t size_at = exports[EXPORT_TYPE_SIZE_AT];
    for (size_t i = 0; i < MOST_ENTRIES && stride <= LARGEST_ENTRY; i++, entry += stride) {
        struct str name = hotspot_constant_text(vm, remote_u64(memory, entry + name_at));
        if (!name.len)
            return;
        for (size_t type = 0; type < JVM_TYPES; type++)
            if (str_equal(name, str_from(type_names[type])))
                layout->sizes[type] = remote_u32(memory, entry + size_at);
    }
}

static bool has_fields(const struct hotspot_layout *layout, unsigned first, unsigned last)
{
    for (unsigned field = first; field <= last; field++)
        if (!layout->fields[field].size)
            return false;
    return true;
}

static bool is_complete(const struct hotspot_layout *layout)
{
    for (size_t type = 0; type < JVM_TYPES; type++)
        if (!layout->sizes[type] || layout->sizes[type] > LARGEST_TYPE)
            return false;
    return has_fields(layout, 0, JVM_FIELDS_OF_SOME_VERSIONS - 1) &&
           (layout->fields[JVM_NMETHOD_IMMUTABLE_DATA].size
                ? has_fields(layout, JVM_BLOB_CODE_OFFSET, JVM_NMETHOD_SCOPES_OFFSET)
                : has_fields(layout, JVM_BLOB_CODE, JVM_NMETHOD_PCS_END_OFFSET));
}

bool hotspot_layout_read(struct hotspot_layout *layout, struct vm *vm, struct remote *memory)
{
    *layout = (struct hotspot_layout){0};
    memory->has_failed = false;
    const uint64_t *addresses = hotspot_build_of(vm)->exports;
    uint64_t exports[JVM_EXPORTS];
    for (size_t i = 0; i < JVM_EXPORTS; i++)
        exports[i] = addresses[i] ? remote_u64(memory, vm->load_bias + addresses[i]) : 0;
    /* Of all that the library's initialisers fill in, this comes last. */
    if (!exports[EXPORT_CONSTANT_STRIDE])
        return false;
    read_fields(layout, exports, vm, memory);
    read_sizes(layout, exports, vm, memory);
    if (memory->has_failed)
        return false;
    if (!is_complete(layout))
        vm->unreadable = "does not describe all the structures that are needed";
    return !vm->unreadable;
}
