/*
 * What is known of one running JVM, and the means to read more.
 *
 * All code that it generates is in its code cache, in pieces called blobs. A compiled method is an
 * "nmethod". The interpreter is one blob, made of "codelets", and most stubs share a few others.
 */
#pragma once

#include "runtime/hotspot_cpu.h"
#include "runtime/hotspot_layout.h"

/* Both CPUs are 64-bit. */
#define JVM_WORD 8

enum {
    JVM_MOST_CODE_HEAPS = 8
};

struct hotspot_heap {
    uint64_t start, end;
    uint64_t segment_map;
    unsigned segment_shift;
};

/* A codelet or a stub. */
struct hotspot_routine {
    uint64_t start, end;
    struct str name;
    const struct vm_function *function; /* NULL until it is needed */
};

/* In the order of their addresses. */
typedef ARRAY(struct hotspot_routine) hotspot_routines;

/* The collections are counted as they begin. */
struct hotspot_counts {
    uint32_t collections, full_collections, unloaded_classes;
};

struct hotspot {
    struct vm vm;
    unsigned release;
    const struct hotspot_cpu *cpu;
    bool has_layout;
    struct hotspot_layout layout;

    /* Of the frame in hand. */
    struct vm_frame *frame;
    struct remote *memory;

    /* Of the view of its memory. */
    uint64_t read_at_ns;
    uint64_t collections_address, unloads_address; /* 0 if not known */
    struct hotspot_counts now, before_sample;
    struct hotspot_counts next; /* to be `before_sample`, when the samples have passed its time */
    uint64_t next_at_ns;
    uint64_t purged_at_ns; /* when code or classes were last seen to have gone; or 0 */

    /* These stay as they are once it has started. */
    struct hotspot_heap heaps[JVM_MOST_CODE_HEAPS];
    size_t heap_count;
    uint64_t call_stub_return;
    bool records_every_scope;
    uint64_t interpreter_start, interpreter_end;
    hotspot_routines codelets;

    hotspot_routines stubs;
    uint64_t newest_stub;

    /* By address. The entries are in the arena. */
    struct table blobs, sites, methods;
    struct buffer instructions; /* scratch */
};

static inline uint64_t hotspot_offset(const struct hotspot *jvm, enum hotspot_field field)
{
    return jvm->layout.fields[field].offset;
}

static inline bool hotspot_has(const struct hotspot *jvm, enum hotspot_field field)
{
    return jvm->layout.fields[field].size;
}

/* A field of the structure at `base`, or with 0, a variable. It is not sign-extended. */
static inline uint64_t hotspot_read(struct hotspot *jvm, uint64_t base, enum hotspot_field field)
{
    uint64_t value = 0;
    remote_copy(jvm->memory, base + hotspot_offset(jvm, field), &value,
                jvm->layout.fields[field].size);
    return value;
}

/* Valid until the next call. Empty if they cannot be read. The caller must bound their size. */
static inline struct str hotspot_read_instructions(struct hotspot *jvm, uint64_t start,
                                                   uint64_t end)
{
    jvm->instructions.len = 0;
    if (start < end)
        remote_add(jvm->memory, start, end - start, &jvm->instructions);
    return buffer_str(&jvm->instructions);
}

/* 0 if it is not known. */
static inline uint64_t hotspot_register(const struct hotspot *jvm, unsigned number)
{
    const struct registers *registers = jvm->frame->registers;
    return registers_has(registers, number) ? registers->values[number] : 0;
}

/* 0 if it is not in the copy. */
static inline uint64_t hotspot_stack_word(const struct hotspot *jvm, uint64_t address)
{
    uint64_t word;
    return stack_copy_load(&jvm->frame->stack, address, &word) ? word : 0;
}
