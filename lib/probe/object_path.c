#include "probe/object_path.h"

#include "base/file.h"
#include "symbol/elf_file.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

/* "libc" is libc.so.6 and libc-2.31.so, but not libcrypt.so.1. */
static bool is_called(struct str file, struct str name)
{
    return str_take(&file, name) &&
           (!file.len || str_starts(file, STR(".so")) ||
            (str_find(name, STR(".so")) && file.ptr[0] == '.') ||
            (file.len > 1 && file.ptr[0] == '-' && char_is_digit(file.ptr[1])));
}

static bool find_in_folder(struct str folder, struct str name, struct buffer *path)
{
    SCOPED_NAMES(files);
    file_list(AT_FDCWD, "*", &files, "%.*s/.", STR_ARG(folder));
    array_each (file, &files) {
        if (!is_called(str_from(*file), name))
            continue;
        path->len = 0;
        buffer_printf(path, "%.*s/%s", STR_ARG(folder), *file);
        /* libc.so is a linker script. */
        struct elf_file *elf = elf_file_open(file_open_regular(buffer_cstr(path)));
        elf_file_close(elf);
        if (elf)
            return true;
    }
    return false;
}

static bool find_program(struct str name, struct buffer *path)
{
    const char *variable = getenv("PATH");
    path->len = 0;
    buffer_add_str(path, name);
    if (str_find_char(name, '/'))
        return true;
    for (struct str folders = str_from(variable ? variable : "/bin:/usr/bin"); folders.len;) {
        struct str folder = str_take_until(&folders, ':');
        path->len = 0;
        buffer_printf(path, "%.*s/%.*s", STR_ARG(folder.len ? folder : STR(".")), STR_ARG(name));
        if (access(buffer_cstr(path), X_OK) == 0)
            return true;
    }
    return false;
}

static bool find_mapped(int32_t pid, struct str name, struct buffer *path)
{
    SCOPED_BUFFER(maps);
    struct str lines = proc_read(pid, "maps", &maps) ? buffer_str(&maps) : STR("");
    while (lines.len) {
        struct str line = str_take_until(&lines, '\n');
        const char *file = str_find_char(line, '/');
        if (file && is_called(str_basename(line), name)) {
            path->len = 0;
            buffer_printf(path, "/proc/%d/root%.*s", pid,
                          STR_ARG(str_between(file, str_end(line))));
            return true;
        }
    }
    return false;
}

static bool find_in_run_path(const char *program, struct str name, struct buffer *path)
{
    char resolved[PATH_MAX];
    struct elf_file *file =
        realpath(program, resolved) ? elf_file_open(file_open_regular(resolved)) : NULL;
    GElf_Shdr header;
    Elf_Scn *section = file ? elf_file_section(file, ".dynamic", &header) : NULL;
    SCOPED_BUFFER(folder);
    GElf_Dyn entry;
    bool found = false;
    for (int i = 0; !found && section && gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++) {
        const char *list = entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH
                               ? elf_strptr(file->elf, header.sh_link, entry.d_un.d_val)
                               : NULL;
        for (struct str rest = str_from(list ? list : ""); !found && rest.len;) {
            struct str item = str_take_until(&rest, ':');
            folder.len = 0;
            if (str_take(&item, STR("$ORIGIN")) || str_take(&item, STR("${ORIGIN}")))
                buffer_add_str(&folder, str_between(resolved, strrchr(resolved, '/')));
            buffer_add_str(&folder, item);
            found = find_in_folder(buffer_str(&folder), name, path);
        }
    }
    elf_file_close(file);
    return found;
}

#if defined(__aarch64__)
#define MULTIARCH "/aarch64-linux-gnu"
#else
#define MULTIARCH "/x86_64-linux-gnu"
#endif

/* LD_LIBRARY_PATH, then the folders that the loaders of Debian, Fedora and Alpine search. */
static bool find_in_library_path(struct str name, struct buffer *path)
{
    const char *variable = getenv("LD_LIBRARY_PATH");
    SCOPED_BUFFER(list);
    buffer_printf(&list,
                  "%s:/lib" MULTIARCH ":/usr/lib" MULTIARCH
                  ":/lib64:/usr/lib64:/lib:/usr/lib:/usr/local/lib",
                  variable ? variable : "");
    for (struct str folders = buffer_str(&list); folders.len;) {
        struct str folder = str_take_until(&folders, ':');
        if (folder.len && find_in_folder(folder, name, path))
            return true;
    }
    return false;
}

bool object_path_find(struct str name, const struct target *target, const char *command,
                      struct buffer *path, struct error *error)
{
    const task_ids *tasks = target->processes.count ? &target->processes : &target->threads;
    SCOPED_BUFFER(program);
    if (command && !find_program(str_from(command), &program))
        return fail(error, "%s: there is no such program", command);
    if (!command && tasks->count)
        buffer_printf(&program, "/proc/%d/exe", tasks->items[0]);
    path->len = 0;
    buffer_add_str(path, name.len ? name : buffer_str(&program));
    if (!name.len)
        return program.len ||
               fail(error, "with no command or -p, say whose functions these are: GLOB@OBJECT");

    return str_find_char(name, '/') ||
           (!command && tasks->count && find_mapped(tasks->items[0], name, path)) ||
           (program.len && find_in_run_path(buffer_cstr(&program), name, path)) ||
           find_in_library_path(name, path) || find_in_folder(STR("."), name, path) ||
           find_program(name, path) ||
           fail(error, "cannot find the object '%.*s'; give its path", STR_ARG(name));
}
