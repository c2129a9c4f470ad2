#include "base/input.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* A read should fit in the level 2 cache; a window should be worth its two system calls. */
#define READ_SIZE (256 * KIB)
#define WINDOW_SIZE (4 * MIB)

bool input_open(struct input *input, const char *path, struct error *error)
{
    bool from_stdin = strcmp(path, "-") == 0;
    *input = (struct input){
        .name = from_stdin ? "stdin" : path,
        .fd =
            from_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC),
    };
    struct stat status;
    if (input->fd < 0 || fstat(input->fd, &status) < 0) {
        file_close(&input->fd);
        return fail_errno(error, errno, "%s: cannot open", input->name);
    }
    /* The files of /proc and /sys look regular, but have no blocks and cannot be mapped. */
    input->mappable =
        S_ISREG(status.st_mode) && status.st_blocks > 0 && lseek(input->fd, 0, SEEK_CUR) == 0;
    input->size = (uint64_t)status.st_size;
    input->block_size = input->mappable ? WINDOW_SIZE : READ_SIZE;
    file_enlarge_pipe(input->fd);
    return true;
}

void input_close(struct input *input)
{
    file_close(&input->fd);
    buffer_deinit(&input->pending);
}

static bool read_some(struct input *input, struct buffer *into, size_t size, struct error *error)
{
    ssize_t done = file_read_some(input->fd, buffer_reserve(into, size), size);
    if (done < 0)
        return fail_errno(error, errno, "%s: cannot read", input->name);
    into->len += (size_t)done;
    input->ended = done == 0;
    return true;
}

bool input_peek(struct input *input, size_t size, struct error *error)
{
    while (input->pending.len < size && !input->ended)
        if (!read_some(input, &input->pending, READ_SIZE, error))
            return false;
    return true;
}

void input_skip(struct input *input, size_t size)
{
    buffer_consume(&input->pending, size);
    input->offset += size;
}

int input_copy_rest(struct input *input, struct error *error)
{
    SCOPED_FD copy = file_open_temporary(error);
    while (copy >= 0 && (input->pending.len || !input->ended)) {
        if (!file_write_all(copy, buffer_str(&input->pending))) {
            error_set(error, errno,
                      "%s: cannot keep a copy in $TMPDIR; give the file's name instead",
                      input->name);
            return -1;
        }
        input_skip(input, input->pending.len);
        if (!input_peek(input, 1, error))
            return -1;
    }
    return file_take(&copy);
}

bool input_keep(struct input *input, struct error *error)
{
    if (input->mappable)
        return true;
    uint64_t start = input->offset;
    int copy = input_copy_rest(input, error);
    if (copy < 0)
        return false;
    file_close(&input->fd);
    input->fd = copy;
    input->mappable = true;
    input->size = input->offset - start;
    input->block_size = WINDOW_SIZE;
    input_rewind(input, 0);
    return true;
}

void input_rewind(struct input *input, uint64_t offset)
{
    lseek(input->fd, (off_t)offset, SEEK_SET);
    buffer_deinit(&input->pending);
    input->offset = offset;
    input->ended = false;
}

static bool fail_too_long(const struct input *input, struct error *error)
{
    return fail(error, "%s: the line or sample at byte %ju is longer than the limit of %zu MiB",
                input->name, (uintmax_t)input->offset, INPUT_UNIT_LIMIT / MIB);
}

void block_release(struct block *block)
{
    if (block->window)
        munmap(block->window, block->window_size);
    block->window = NULL;
    block->text = STR("");
}

static bool map_block(struct input *input, struct block *block, input_split_fn *split,
                      const void *context, struct error *error)
{
    block_release(block);
    uint64_t left = input->size > input->offset ? input->size - input->offset : 0;
    size_t slack = input->offset % (size_t)getpagesize();
    /* Other threads join in only after the first block. */
    size_t usual = input->offset ? input->block_size : MIN(input->block_size, READ_SIZE);
    for (size_t wanted = usual; left && !block->text.len; wanted *= 2) {
        if (wanted > INPUT_UNIT_LIMIT)
            return fail_too_long(input, error);
        size_t size = MIN(wanted, left);
        block_release(block);
        char *window = mmap(NULL, slack + size, PROT_READ, MAP_PRIVATE, input->fd,
                            (off_t)(input->offset - slack));
        if (window == MAP_FAILED)
            return fail_errno(error, errno, "%s: cannot read", input->name);
        block->window = window;
        block->window_size = slack + size;
        block->text = (struct str){window + slack, size};
        if (size < left)
            block->text.len = split(block->text, context);
    }
    return true;
}

static bool read_block(struct input *input, struct block *block, input_split_fn *split,
                       const void *context, struct error *error)
{
    struct buffer *storage = &block->storage;
    block_release(block);
    storage->len = 0;
    buffer_add_str(storage, buffer_str(&input->pending));
    input->pending.len = 0;

    /* Peeking may have read whole units already. */
    size_t len = storage->len ? split(buffer_str(storage), context) : 0;
    for (size_t searched = 0; !len && !input->ended;) {
        if (searched >= INPUT_UNIT_LIMIT)
            return fail_too_long(input, error);
        if (!read_some(input, storage, input->block_size, error))
            return false;
        /* Searching a huge unit again after every read would take quadratic time. */
        if (storage->len < MIB || storage->len >= MIN(2 * searched, INPUT_UNIT_LIMIT)) {
            len = split(buffer_str(storage), context);
            searched = storage->len;
        }
    }
    if (input->ended)
        len = storage->len;
    block->text = str_head(buffer_str(storage), len);
    buffer_add_str(&input->pending, str_skip(buffer_str(storage), len));
    return true;
}

bool input_next_block(struct input *input, struct block *block, input_split_fn *split,
                      const void *context, struct error *error)
{
    if (!(input->mappable ? map_block : read_block)(input, block, split, context, error))
        return false;
    input->offset += block->text.len;
    return true;
}

size_t input_split_at_line(struct str text, const void *context)
{
    (void)context;
    const char *newline = str_find_last(text, '\n');
    return newline ? (size_t)(newline + 1 - text.ptr) : 0;
}

void block_deinit(struct block *block)
{
    block_release(block);
    buffer_deinit(&block->storage);
}
