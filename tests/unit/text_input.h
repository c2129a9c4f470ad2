/* Makes a struct input that delivers a given text, by either of the block reader's two ways. */
#pragma once

#include "unit.h"

#include "base/file.h"
#include "base/input.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum text_source {
    TEXT_IN_FILE,
    TEXT_IN_PIPE, /* which holds up to 64 KiB */
};

static inline void text_input_open(struct input *input, struct str text, enum text_source source)
{
    int ends[2];
    if (source == TEXT_IN_PIPE) {
        assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    } else {
        ends[0] = memfd_create("text", 0);
        ends[1] = dup(ends[0]);
    }
    assert_true(file_write_all(ends[1], text));

    SCOPED_BUFFER(path);
    struct error error;
    buffer_printf(&path, "/proc/self/fd/%d", ends[0]);
    assert_true(input_open(input, buffer_cstr(&path), &error));
    input->name = "text";
    assert_int_equal(input->mappable, source == TEXT_IN_FILE && text.len);
    close(ends[0]);
    close(ends[1]);
}
