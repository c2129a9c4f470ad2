#include "runtime/hotspot_routines.h"

enum {
    MOST_ROUTINES = 2048
};

/* A StubCodeDesc, which the JVM's tables leave out. It is the same in every version. */
struct stub_description {
    uint64_t next, group, name, start, end;
};

static struct hotspot_routine *find(const hotspot_routines *routines, uint64_t address)
{
    size_t after = array_upper_bound(routines, address);
    return after && address < routines->items[after - 1].end ? &routines->items[after - 1] : NULL;
}

bool hotspot_codelets_read(struct hotspot *jvm)
{
    jvm->memory->has_failed = false;
    uint64_t queue = hotspot_read(jvm, 0, JVM_INTERPRETER);
    if (!queue)
        return false;
    uint64_t start = hotspot_read(jvm, queue, JVM_QUEUE_START);
    uint64_t end = start + hotspot_read(jvm, queue, JVM_QUEUE_USED);
    /* When it is complete, the JVM gives back the room that is left over. */
    if (end + KIB < start + hotspot_read(jvm, queue, JVM_QUEUE_LIMIT))
        return false;
    jvm->codelets.count = 0;
    for (uint64_t at = start; at < end && jvm->codelets.count < MOST_ROUTINES;) {
        uint64_t size = hotspot_read(jvm, at, JVM_CODELET_SIZE);
        uint64_t name = hotspot_read(jvm, at, JVM_CODELET_DESCRIPTION);
        if (!size || jvm->memory->has_failed)
            return false;
        array_push(&jvm->codelets,
                   (struct hotspot_routine){at, at + size, hotspot_constant_text(&jvm->vm, name)});
        at += size;
    }
    jvm->interpreter_start = start;
    jvm->interpreter_end = end;
    return true;
}

const struct hotspot_routine *hotspot_codelet_find(const struct hotspot *jvm, uint64_t address)
{
    return find(&jvm->codelets, address);
}

/* The list has the newest first. One that has no end yet is still being generated. */
static void read_stubs(struct hotspot *jvm)
{
    jvm->memory->has_failed = false;
    uint64_t list = hotspot_build_of(&jvm->vm)->stub_list;
    uint64_t newest = list ? remote_u64(jvm->memory, jvm->vm.load_bias + list) : 0;
    if (!newest || newest == jvm->newest_stub)
        return;
    jvm->newest_stub = newest;
    jvm->stubs.count = 0;
    struct stub_description stub = {.next = newest};
    for (size_t i = 0; i < MOST_ROUTINES && stub.next; i++) {
        if (!remote_copy(jvm->memory, stub.next, &stub, sizeof stub) || (!i && !stub.end))
            jvm->newest_stub = 0;
        struct str name = hotspot_constant_text(&jvm->vm, stub.name);
        if (name.len && stub.start < stub.end)
            array_push(&jvm->stubs, (struct hotspot_routine){stub.start, stub.end, name});
    }
    array_sort(&jvm->stubs, array_compare_keys);
}

const struct hotspot_routine *hotspot_stub_find(struct hotspot *jvm, uint64_t address)
{
    if (!find(&jvm->stubs, address))
        read_stubs(jvm);
    struct hotspot_routine *stub = find(&jvm->stubs, address);
    if (stub && !stub->function)
        stub->function = vm_add_function(&jvm->vm, stub->name, STR(""), STR(""));
    return stub;
}
