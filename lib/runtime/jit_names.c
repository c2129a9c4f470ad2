#include "runtime/jit_names.h"

#include <sys/stat.h>
#include <unistd.h>

#define READ_SIZE MIB
#define RECORD_LIMIT (64 * MIB)

struct followed {
    struct jit_code code;
    uint64_t offset; /* of the first byte not yet taken */
    uint64_t size;   /* of the file when last read */
    ino_t inode;
};

struct jit_names {
    const struct jit_files *files;
    struct followed map, dump;
    enum jit_refusal map_refusal;
    bool are_final;
};

struct jit_names *jit_names_create(const struct jit_files *files)
{
    struct jit_names *names = memory_new(struct jit_names);
    names->files = files;
    /* So that a function of the map and one of the dump never have the same serial. */
    names->dump.code.functions_added = UINT64_C(1) << 62;
    return names;
}

void jit_names_destroy(struct jit_names *names)
{
    if (!names)
        return;
    jit_code_deinit(&names->map.code);
    jit_code_deinit(&names->dump.code);
    free(names);
}

static void follow(struct followed *file, int fd, size_t (*add)(struct jit_code *, struct str))
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 ||
        (status.st_ino == file->inode && (uint64_t)status.st_size == file->size))
        return;
    /* Java writes its map anew each time, so the line we stopped after may no longer be there. */
    char last;
    if (status.st_ino != file->inode ||
        (add == jit_code_add_map && file->offset &&
         (pread(fd, &last, 1, (off_t)file->offset - 1) != 1 || last != '\n')))
        file->offset = 0;
    file->inode = status.st_ino;
    file->size = (uint64_t)status.st_size;

    SCOPED_BUFFER(bytes);
    while (bytes.len < RECORD_LIMIT) {
        ssize_t done = pread(fd, buffer_reserve(&bytes, READ_SIZE), READ_SIZE,
                             (off_t)(file->offset + bytes.len));
        if (done <= 0)
            break;
        bytes.len += (size_t)done;
        size_t taken = add(&file->code, buffer_str(&bytes));
        buffer_consume(&bytes, taken);
        file->offset += taken;
    }
}

void jit_names_refresh(struct jit_names *names)
{
    names->are_final = names->files->has_ended;
    SCOPED_FD map = jit_files_open_map(names->files, &names->map_refusal);
    follow(&names->map, map, jit_code_add_map);
    follow(&names->dump, names->files->dump_fd, jit_code_add_dump);
}

const struct jit_function *jit_names_find(struct jit_names *names, uint64_t address,
                                          uint64_t time_ns)
{
    names->dump.code.earliest_lookup_ns = time_ns;
    const struct jit_function *function = jit_code_find(&names->dump.code, address, time_ns);
    return function ? function : jit_code_find(&names->map.code, address, time_ns);
}

bool jit_names_are_final(const struct jit_names *names)
{
    return names->are_final;
}

uint64_t jit_names_dumped_until_ns(const struct jit_names *names)
{
    return names->dump.code.latest_time_ns;
}

enum jit_refusal jit_names_refusal(const struct jit_names *names)
{
    return names->map_refusal ? names->map_refusal : (enum jit_refusal)names->files->dump_refusal;
}
