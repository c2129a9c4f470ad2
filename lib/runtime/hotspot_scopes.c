#include "runtime/hotspot_scopes.h"

#include "runtime/hotspot_methods.h"
#include "runtime/hotspot_numbers.h"

enum {
    DEEPEST_INLINING = 256,
    MOST_WITHOUT_SCOPE = 16
};

uint32_t hotspot_scope_find(struct hotspot *jvm, const struct hotspot_blob *blob, uint64_t pc,
                            bool *is_exact)
{
    uint64_t size = jvm->layout.sizes[JVM_PC_DESC];
    uint64_t count = blob->pcs < blob->pcs_end ? (blob->pcs_end - blob->pcs) / size : 0;
    int64_t offset = (int64_t)(pc - blob->code);
    uint64_t low = 0;
    /* The first has an offset of -1. */
    for (uint64_t high = count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if ((int32_t)hotspot_read(jvm, blob->pcs + middle * size, JVM_PC_OFFSET) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    *is_exact = false;
    for (uint64_t i = low; i < count && i - low < MOST_WITHOUT_SCOPE; i++) {
        uint64_t entry = blob->pcs + i * size;
        uint32_t scope = (uint32_t)hotspot_read(jvm, entry, JVM_PC_SCOPE);
        if (scope) {
            *is_exact = (int32_t)hotspot_read(jvm, entry, JVM_PC_OFFSET) == offset;
            return scope;
        }
    }
    return 0;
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

bool hotspot_scope_expand(struct hotspot *jvm, const struct hotspot_blob *blob, uint32_t scope,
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
