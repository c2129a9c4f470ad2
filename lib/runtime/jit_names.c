#include "runtime/jit_names.h"

#define READ_SIZE MIB
#define RECORD_LIMIT (64 * MIB)

struct followed {
    struct jit_code code;
    uint64_t offset; /* of the first byte not yet taken */
    uint64_t size;   /* of the file when last read */
    uint64_t inode;
    enum jit_refusal refusal;
};

struct jit_names {
    struct jit_files *files;
    struct followed map, dump;
    bool are_final;
};

struct jit_names *jit_names_create(struct jit_files *files)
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

static void follow(struct followed *followed, const struct jit_file *file,
                   size_t (*add)(struct jit_code *, struct str))
{
    const struct file_stamp *stamp = &file->stamp;
    followed->refusal = file->refusal;
    if (!stamp->size || (stamp->inode == followed->inode && stamp->size == followed->size))
        return;
    /* Java writes its map anew each time, so the line we stopped after may no longer be there. */
    char last;
    if (stamp->inode != followed->inode ||
        (add == jit_code_add_map && followed->offset &&
         (jit_file_read(file, &last, 1, followed->offset - 1) != 1 || last != '\n')))
        followed->offset = 0;
    followed->inode = stamp->inode;
    followed->size = stamp->size;

    SCOPED_BUFFER(bytes);
    while (bytes.len < RECORD_LIMIT) {
        ssize_t done = jit_file_read(file, buffer_reserve(&bytes, READ_SIZE), READ_SIZE,
                                     followed->offset + bytes.len);
        if (done <= 0)
            break;
        bytes.len += (size_t)done;
        size_t taken = add(&followed->code, buffer_str(&bytes));
        buffer_consume(&bytes, taken);
        followed->offset += taken;
    }
}

void jit_names_refresh(struct jit_names *names)
{
    names->are_final = names->files->has_ended;
    struct jit_file map = jit_files_open(names->files, JIT_MAP);
    struct jit_file dump = jit_files_open(names->files, JIT_DUMP);
    follow(&names->map, &map, jit_code_add_map);
    follow(&names->dump, &dump, jit_code_add_dump);
    file_close(&map.fd);
    file_close(&dump.fd);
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
    return names->map.refusal ? names->map.refusal : names->dump.refusal;
}
