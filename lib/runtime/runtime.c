#include "runtime/runtime.h"

#include "runtime/interpreter.h"
#include "runtime/vm.h"

static const struct runtime *const runtimes[] = {&runtime_cpython, &runtime_dotnet, &runtime_go,
                                                 &runtime_hotspot, &runtime_php,    &runtime_ruby,
                                                 &runtime_v8};

const struct runtime *runtime_of_file(const struct elf_file *file)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (runtimes[i]->made_file && runtimes[i]->made_file(file))
            return runtimes[i];
    return NULL;
}

struct runtime_table *runtimes_open_table(const struct elf_file *file)
{
    const struct runtime *runtime = runtime_of_file(file);
    return runtime && runtime->open_table ? runtime->open_table(file) : NULL;
}

static void destroy_interpreter(struct object_part *part)
{
    struct interpreter *interpreter = (struct interpreter *)part;
    shared_table_deinit(&interpreter->roles);
    free(interpreter);
}

struct object_part *runtimes_find_interpreter(const struct elf_file *file)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        const struct language *language = runtimes[i]->language;
        struct interpreter *interpreter = language ? language->find_in(file) : NULL;
        if (!interpreter)
            continue;
        if (file->header.e_ident[EI_CLASS] != ELFCLASS64)
            interpreter->unreadable = "is a 32-bit build";
        interpreter->language = language;
        interpreter->part.destroy = destroy_interpreter;
        return &interpreter->part;
    }
    return NULL;
}

static void destroy_vm_build(struct object_part *part)
{
    free(part);
}

struct object_part *runtimes_find_vm(const struct elf_file *file)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++) {
        const struct vm_kind *kind = runtimes[i]->vm;
        struct vm_build *build = kind ? kind->find_in(file) : NULL;
        if (!build)
            continue;
        if (file->header.e_ident[EI_CLASS] != ELFCLASS64)
            build->unreadable = "is a 32-bit build";
        else if (!build->unreadable && !cpu_can_decode(file->header.e_machine))
            build->unreadable = "is read with Capstone, which this build of pflame leaves out";
        build->kind = kind;
        build->part.destroy = destroy_vm_build;
        return &build->part;
    }
    return NULL;
}

void runtimes_find_in(struct object *object)
{
    object->interpreter = runtimes_find_interpreter(object->files[FOR_UNWINDING]);
    object->vm_build = runtimes_find_vm(object->files[FOR_UNWINDING]);
}

bool runtimes_share_jit_frames(const char *function)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (runtimes[i]->shares_jit_frames && runtimes[i]->shares_jit_frames(function))
            return true;
    return false;
}

bool runtimes_are_behind_trampolines(const char *function)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (runtimes[i]->is_behind_trampolines && runtimes[i]->is_behind_trampolines(function))
            return true;
    return false;
}

bool runtimes_stand_for_interpreted(const char *name, bool is_from_map)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (runtimes[i]->stands_for_interpreted &&
            runtimes[i]->stands_for_interpreted(name, is_from_map))
            return true;
    return false;
}

bool runtimes_omit_frame_pointers(struct jit_files *files)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (runtimes[i]->omits_frame_pointers && runtimes[i]->omits_frame_pointers(files))
            return true;
    return false;
}

bool runtimes_write_map_at_exit(struct jit_files *files)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (runtimes[i]->writes_map_at_exit && runtimes[i]->writes_map_at_exit(files))
            return true;
    return false;
}
