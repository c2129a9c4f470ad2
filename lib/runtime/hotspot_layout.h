/*
 * Where a JVM keeps things. It describes its own structures, for debuggers, in tables that it
 * fills in as its library is loaded.
 */
#pragma once

#include "runtime/vm.h"

enum hotspot_field {
    /* Variables. */
    JVM_CODE_HEAPS,
    JVM_INTERPRETER,
    JVM_CALL_STUB_RETURN,
    JVM_JAVA_HEAP,
    JVM_COUNTERS_START,
    JVM_COUNTERS_END,
    JVM_FLAGS,
    JVM_FLAG_COUNT,

    JVM_JAVA_HEAP_COLLECTIONS,
    JVM_FLAG_NAME,
    JVM_FLAG_ADDRESS,
    JVM_ARRAY_LENGTH,
    JVM_ARRAY_ITEMS,
    JVM_HEAP_MEMORY,
    JVM_HEAP_SEGMENT_MAP,
    JVM_HEAP_SEGMENT_SHIFT,
    JVM_SPACE_START,
    JVM_SPACE_END,
    JVM_BLOCK_IS_USED,
    JVM_QUEUE_START,
    JVM_QUEUE_LIMIT,
    JVM_QUEUE_USED,
    JVM_CODELET_SIZE,
    JVM_CODELET_DESCRIPTION,
    JVM_BLOB_NAME,
    JVM_BLOB_SIZE,
    JVM_BLOB_FRAME_WORDS,
    JVM_BLOB_DATA_OFFSET,
    JVM_NMETHOD_METHOD,
    JVM_NMETHOD_COMPILE_ID,
    JVM_NMETHOD_ENTRY_BCI,
    JVM_NMETHOD_OSR_ENTRY,
    JVM_NMETHOD_ORIGINAL_PC_OFFSET,
    JVM_NMETHOD_PCS_OFFSET,
    JVM_NMETHOD_STUBS_OFFSET,
    JVM_PC_OFFSET,
    JVM_PC_SCOPE,
    JVM_METHOD_CONST,
    JVM_CONST_POOL,
    JVM_CONST_FLAGS,
    JVM_CONST_WORDS,
    JVM_CONST_CODE_SIZE,
    JVM_CONST_NAME_INDEX,
    JVM_POOL_CLASS,
    JVM_POOL_CACHE,
    JVM_POOL_LENGTH,
    JVM_CLASS_NAME,
    JVM_SYMBOL_LENGTH,
    JVM_SYMBOL_BODY,

    /* Until JDK 21 all that belongs to a compiled method lies with its code. */
    JVM_FIELDS_OF_SOME_VERSIONS,
    JVM_BLOB_CODE = JVM_FIELDS_OF_SOME_VERSIONS,
    JVM_NMETHOD_ENTRY,
    JVM_NMETHOD_DEOPT,
    JVM_NMETHOD_HANDLE_DEOPT,
    JVM_NMETHOD_SCOPES,
    JVM_NMETHOD_METADATA_OFFSET,
    JVM_NMETHOD_PCS_END_OFFSET,
    /* In 25 it has two more allocations. */
    JVM_BLOB_CODE_OFFSET,
    JVM_BLOB_MUTABLE_DATA,
    JVM_BLOB_RELOCATIONS_SIZE,
    JVM_NMETHOD_IMMUTABLE_DATA,
    JVM_NMETHOD_ENTRY_OFFSET,
    JVM_NMETHOD_DEOPT_OFFSET,
    JVM_NMETHOD_HANDLE_DEOPT_OFFSET,
    JVM_NMETHOD_SCOPES_OFFSET,
    /* The first in 11, and then the second. */
    JVM_CLASS_SOURCE_INDEX,
    JVM_POOL_SOURCE_INDEX,
    JVM_FIELDS
};

enum hotspot_type {
    JVM_FLAG,
    JVM_HEAP_BLOCK,
    JVM_PC_DESC,
    JVM_CONST_METHOD,
    JVM_CONSTANT_POOL,
    JVM_TYPES
};

/* The exported variables that lead to the tables. */
enum hotspot_export {
    EXPORT_FIELDS,
    EXPORT_FIELD_STRIDE,
    EXPORT_FIELD_TYPE_AT,
    EXPORT_FIELD_NAME_AT,
    EXPORT_FIELD_OWN_TYPE_AT,
    EXPORT_FIELD_IS_STATIC_AT,
    EXPORT_FIELD_OFFSET_AT,
    EXPORT_FIELD_ADDRESS_AT,
    EXPORT_TYPES,
    EXPORT_TYPE_STRIDE,
    EXPORT_TYPE_NAME_AT,
    EXPORT_TYPE_SIZE_AT,
    EXPORT_CONSTANT_STRIDE,
    JVM_EXPORTS
};

struct hotspot_build {
    struct vm_build vm_build;
    unsigned release; /* 17 */
    /* ELF addresses. Each is 0 if the file lacks that symbol. */
    uint64_t exports[JVM_EXPORTS];
    uint64_t stub_list; /* is not exported, but nearly all builds keep their symbols */
};

static inline const struct hotspot_build *hotspot_build_of(const struct vm *vm)
{
    return (const struct hotspot_build *)vm->build;
}

struct hotspot_layout {
    struct {
        uint64_t offset; /* of a variable, its address */
        uint8_t size;    /* 0 if this JVM lacks it */
    } fields[JVM_FIELDS];
    uint32_t sizes[JVM_TYPES];
};

/* As struct vm_kind has it. */
struct vm_build *hotspot_find_in(const struct elf_file *file);

/* False if the tables cannot be read now. If they lack something, it sets `vm->unreadable` too. */
bool hotspot_layout_read(struct hotspot_layout *layout, struct vm *vm, struct remote *memory);

/* The string at an address in the process, if that is in the JVM's own file. Otherwise empty. */
struct str hotspot_constant_text(const struct vm *vm, uint64_t address);
