/* For the programs that print the layout which the library finds in an interpreter's file. */
#pragma once

#include "runtime/interpreter.h"
#include "runtime/runtime.h"

#include <fcntl.h>
#include <stdio.h>

#define SHOW(layout, member) printf("%s %ju\n", #member, (uintmax_t)(layout)->member)

static void show_layout(const struct interpreter *interpreter);

/* NOLINTBEGIN(misc-definitions-in-headers) */
_Noreturn void out_of_memory(void)
{
    abort();
}

/* Takes files, and shows the first interpreter that they have. */
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct elf_file *file = elf_file_open(open(argv[i], O_RDONLY | O_CLOEXEC));
        struct object_part *part = file ? runtimes_find_interpreter(file) : NULL;
        elf_file_close(file);
        if (!part)
            continue;
        const struct interpreter *interpreter = (const struct interpreter *)part;
        printf("version %s\n", interpreter->version);
        if (interpreter->unreadable)
            printf("unreadable %s\n", interpreter->unreadable);
        else
            show_layout(interpreter);
        part->destroy(part);
        return 0;
    }
    return 1;
}
/* NOLINTEND(misc-definitions-in-headers) */
