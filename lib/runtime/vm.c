#include "runtime/vm.h"

#include "base/text.h"
#include "runtime/source_paths.h"

struct vm *vm_create(const struct vm_build *build, const struct elf_file *file, uint64_t load_bias)
{
    size_t size = build->kind->vm_size;
    struct vm *vm = memset(memory_resize(NULL, 1, size), 0, size);
    *vm = (struct vm){build, file, load_bias, .unreadable = build->unreadable};
    return vm;
}

void vm_destroy(struct vm *vm)
{
    if (!vm)
        return;
    vm->build->kind->deinit(vm);
    arena_deinit(&vm->arena);
    free(vm);
}

const struct vm_function *vm_add_function(struct vm *vm, struct str name, struct str short_path,
                                          struct str path)
{
    SCOPED_BUFFER(text);
    struct vm_function *function = arena_alloc(&vm->arena, sizeof *function);
    source_name_add(&text, name, short_path);
    function->name = arena_copy(&vm->arena, buffer_str(&text));
    text.len = 0;
    text_add_printable(&text, path);
    function->path = arena_copy(&vm->arena, buffer_str(&text));
    function->hash =
        hash_continue(hash_str(function->name), function->path.ptr, function->path.len);
    return function;
}
