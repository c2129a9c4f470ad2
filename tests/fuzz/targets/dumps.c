/* The stack dumps of bpftrace, dtrace, gdb and jstack. Each input goes to all four parsers. */
#include "../folding.h"

#include "folded/dump.h"

static void fuzz(struct str bytes, uint64_t *choices)
{
    static dump_line_fn *const formats[] = {dump_bpftrace_line, dump_dtrace_line, dump_gdb_line,
                                            dump_jstack_line};
    struct fold_options options = choose_fold_options(choices);
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct sample_reader reader = {0};
        struct input input = input_holding(bytes);
        struct error error;
        options.event = formats[i] == dump_jstack_line ? "RUNNABLE" : NULL;
        struct fold *fold = fold_create(&options);
        if (dump_read(&reader, &input, formats[i], options.event, fold_sink(fold, &reader.info),
                      &error) &&
            reader.samples)
            finish_fold(fold);
        fold_destroy(fold);
        sample_reader_deinit(&reader);
        input_close(&input);
    }
}
