/*
 * vm_seed TID NUMBER: stops a busy thread of a VM now and then, and writes seeds of the target
 * `vms` from it, and the link of that number to its file. It runs in the folder of all seeds.
 */
#include "../unit/unit.h"

#include "input_blocks.h"
#include "process/maps.h"
#include "process/proc.h"
#include "vm_input.h"

#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define PAUSE_US 20000
enum {
    SEEDS = 8,
    MOST_TRIES = 500
};

static struct vm_file find_vm(int32_t tid, struct vm_input *input)
{
    SCOPED_BUFFER(text);
    SCOPED_BUFFER(link);
    maps_lines lines = {0};
    struct vm_file found;
    assert_true(proc_read(tid, "maps", &text));
    maps_parse(buffer_str(&text), &lines);
    buffer_printf(&link, VM_FILES "/%ju", (uintmax_t)input->file);
    bool is_found = false;
    for (const struct maps_line *line = lines.items; !is_found; line++) {
        assert_true(line < lines.items + lines.count);
        char *path = str_dup(line->map.path);
        is_found = line->map.file_offset == 0 && vm_file_open(&found, path);
        if (is_found) {
            input->load_bias = line->map.start - found.file->segments.items[0].elf_address;
            assert_int_equal(symlink(path, buffer_cstr(&link)), 0);
        }
        free(path);
    }
    array_deinit(&lines);
    return found;
}

static void stop_and_read(int32_t tid, struct vm_input *input)
{
    struct user_regs_struct now;
    assert_int_equal(ptrace(PTRACE_SEIZE, tid, NULL, NULL), 0);
    assert_int_equal(ptrace(PTRACE_INTERRUPT, tid, NULL, NULL), 0);
    assert_int_equal(waitpid(tid, NULL, __WALL), tid);
    assert_int_equal(ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &(struct iovec){&now, sizeof now}),
                     0);
#if defined(__aarch64__)
    memcpy(input->registers, &now, sizeof input->registers);
#else
    const uint64_t by_dwarf[] = {now.rax, now.rdx, now.rcx, now.rbx, now.rsi, now.rdi,
                                 now.rbp, now.rsp, now.r8,  now.r9,  now.r10, now.r11,
                                 now.r12, now.r13, now.r14, now.r15, now.rip};
    memcpy(input->registers, by_dwarf, sizeof by_dwarf);
#endif
    process_memory_read(tid, input->registers[cpu_host()->sp], input->stack, sizeof input->stack);
}

static struct table blocks_read;

static ssize_t read_and_note(pid_t pid, const struct iovec *local, unsigned long local_count,
                             const struct iovec *pieces, unsigned long count, unsigned long flags)
{
    ssize_t size = process_vm_readv(pid, local, local_count, pieces, count, flags);
    for (const struct iovec *piece = pieces; size > 0 && piece < pieces + count; piece++) {
        uint64_t start = (uintptr_t)piece->iov_base;
        for (uint64_t at = start - start % REMOTE_BLOCK_SIZE; at < start + piece->iov_len;
             at += REMOTE_BLOCK_SIZE)
            table_put(&blocks_read, at, TABLE_NUMBER(1));
    }
    return size;
}

/* False if the thread is in no function that has a name. */
static bool make_seed(int32_t tid, const struct vm_file *file, const struct vm_input *input,
                      struct buffer *seed)
{
    struct vm *vm = vm_create(file->build, file->file, input->load_bias);
    struct remote memory = {.stand_in = read_and_note};
    remote_hints read = {0};
    vm_calls calls = {0};
    remote_begin(&memory, tid, &read);
    vm_input_walk(input, vm, &memory, NS_PER_S, &calls);
    table_each (slot, &blocks_read)
        array_push(&read, slot->key);
    table_deinit(&blocks_read);
    array_sort(&read, array_compare_keys);
    buffer_add(seed, input, sizeof *input);
    input_blocks_add(seed, tid, &read);
    bool has_name = false;
    array_each (call, &calls)
        has_name |= call->function != NULL;
    array_deinit(&calls);
    array_deinit(&read);
    remote_deinit(&memory);
    vm_destroy(vm);
    return has_name;
}

int main(int argc, char **argv)
{
    assert_int_equal(argc, 3);
    int32_t tid = (int32_t)strtol(argv[1], NULL, 10);
    struct vm_input input = {.file = strtoul(argv[2], NULL, 10)};
    struct vm_file file = find_vm(tid, &input);
    for (int tries = 0, made = 0; made < SEEDS; tries++) {
        SCOPED_BUFFER(seed);
        SCOPED_BUFFER(path);
        assert_true(tries < MOST_TRIES);
        usleep(PAUSE_US);
        stop_and_read(tid, &input);
        bool is_good = make_seed(tid, &file, &input, &seed);
        assert_int_equal(ptrace(PTRACE_DETACH, tid, NULL, NULL), 0);
        if (!is_good)
            continue;
        buffer_printf(&path, "vms/%s-%d", argv[2], made++);
        SCOPED_FD fd = open(buffer_cstr(&path), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
        assert_true(file_write_all(fd, buffer_str(&seed)));
    }
    file.build->part.destroy(&file.build->part);
    elf_file_close(file.file);
    return 0;
}
