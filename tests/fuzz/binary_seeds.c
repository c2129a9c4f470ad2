/*
 * binary_seeds FOLDER: writes the seeds that no tool at hand can, into its folder for each target.
 */
#include "../unit/made_assembly.h"
#include "../unit/made_names.h"

#include "go_program.h"
#include "unwind_input.h"

#include <dwarf.h>

static void save(const char *folder, const char *name, struct buffer *bytes)
{
    SCOPED_BUFFER(path);
    buffer_printf(&path, "%s/%s", folder, name);
    SCOPED_FD fd = creat(buffer_cstr(&path), S_IRUSR | S_IWUSR);
    assert_true(file_write_all(fd, buffer_str(bytes)));
    bytes->len = 0;
}

static void add_records(struct buffer *out)
{
    const uint64_t cookie = 77;
    const uint64_t anonymous = 0x6e6f6e612f2f; /* "//anon" */
    add_record(out, PERF_RECORD_COMM, WORDS(THREAD(1), 'a', THREAD(1), 1));
    add_record(out, PERF_RECORD_MMAP, WORDS(THREAD(1), 0x1000, 0x1000, 0, anonymous, THREAD(1), 2));
    add_record(out, PERF_RECORD_FORK, WORDS(THREAD(4201), THREAD(1), 3, THREAD(1), 3));
    add_record(out, PERF_RECORD_KSYMBOL, WORDS(UINT64_MAX << 16, 0x100, 'b', THREAD(1), 4));
    add_sample(out, 5, 0x1010);
    add_record(out, RECORD_FINISHED_ROUND, STR(""));
    add_record(out, PERF_RECORD_SAMPLE, WORDS(1, THREAD(1), 6, 2, CONTEXT_USER_DEFERRED, cookie));
    add_record(out, RECORD_CALLCHAIN_DEFERRED, WORDS(cookie, 1, 0x1020, THREAD(1), 7));
    add_record(out, PERF_RECORD_LOST, WORDS(1, 9, THREAD(1), 8));
    add_record(out, RECORD_AUXTRACE, WORDS(0, 0, 0, 0, 0));
    add_record(out, PERF_RECORD_EXIT, WORDS(THREAD(4201), THREAD(1), 9, THREAD(1), 9));
}

static void save_recordings(const char *folder)
{
    SCOPED_BUFFER(out);
    SCOPED_BUFFER(records);
    add_records(&records);
    make_file_form(&out, plain_attr(), buffer_str(&records));
    save(folder, "recording/made-file", &out);
    begin_pipe_form(&out, plain_attr());
    add_records(&out);
    save(folder, "recording/made-pipe", &out);

    SCOPED_BUFFER(entries);
    begin_recording_of_places(&out);
    add_chain(&out, 10, WORDS(IN_FILE + 0x10, IN_FILE + 0x20, IN_JIT, IN_NO_CODE));
    log_places(&entries);
    buffer_printf(&out, "ANNEX:");
    buffer_add_str(&out, buffer_str(&entries));
    save(folder, "recording/made-names", &out);

    struct perf_event_attr branching = plain_attr();
    branching.sample_type |= PERF_SAMPLE_BRANCH_STACK;
    branching.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK;
    begin_pipe_form(&out, branching);
    add_record(&out, PERF_RECORD_SAMPLE,
               WORDS(0x10, THREAD(1), 1, 2, PERF_CONTEXT_USER, 0x10, 2, 0x20, 8, 0, 0x30, 0x18, 0));
    save(folder, "recording/made-lbr", &out);
}

static void add_jitdump_record(struct buffer *out, uint32_t kind, struct str body)
{
    buffer_add_u32(out, kind);
    buffer_add_u32(out, (uint32_t)(2 * sizeof kind + body.len));
    buffer_add_str(out, body);
}

static void save_jitdump(const char *folder)
{
    enum {
        LOAD,
        MOVE,
        DEBUG_INFO
    };
    SCOPED_BUFFER(out);
    buffer_add_str(&out, STR("DTiJ\1\0\0\0"));
    buffer_add_str(&out, WORDS(40, 0, 0, 0));
    add_jitdump_record(&out, DEBUG_INFO, WORDS(9, 0x1000, 1, 0x1010, 7, 'f'));
    add_jitdump_record(&out, LOAD, WORDS(10, THREAD(1), 0x1000, 0x1000, 0x80, 1, 'a'));
    add_jitdump_record(&out, MOVE, WORDS(20, THREAD(1), 0x5000, 0x1000, 0x5000, 0x80, 1));
    save(folder, "jitdump/made", &out);
}

static void save_assembly(const char *folder)
{
    SCOPED_BUFFER(out);
    make_assembly(&out);
    save(folder, "assembly/made", &out);
}

/* Each function's frame is 16 bytes, and ends in an address in the next. */
static void save_stack(const char *folder, const char *name, uint8_t index, const struct cpu *cpu)
{
    const uint8_t sp = (uint8_t)cpu->sp;
    const uint8_t return_address = (uint8_t)(DW_CFA_offset | cpu->return_column);
    struct unwind_input input = {
        .cpu = index,
        .sources = {FROM_CFI, FROM_SIGNAL_CFI, FROM_CODE, FROM_FRAME_POINTER},
        .cfi = {{DW_CFA_def_cfa, sp, 16, return_address, 2, (uint8_t)(DW_CFA_offset | cpu->fp), 4},
                {DW_CFA_def_cfa_expression, 4, (uint8_t)(DW_OP_breg0 + sp), 8, DW_OP_lit8,
                 DW_OP_plus, return_address, 2}},
        .code = {[2 * FUNCTION_SIZE + 8] = '\x5d', '\xc3'}, /* pop %rbp; ret */
    };
    SCOPED_BUFFER(out);
    buffer_add(&out, &input, sizeof input);
    for (uint64_t i = 1; i <= FUNCTIONS; i++)
        buffer_add_str(&out, WORDS(STACK_ADDRESS + 16 * i, i * FUNCTION_SIZE + 8));
    save(folder, name, &out);
}

static void save_go_program(const char *folder)
{
    SCOPED_BUFFER(out);
    struct go_program program;
    go_program_init(&program);
    buffer_add(&out, &program, sizeof program);
    save(folder, "go_table/made", &out);
}

int main(int argc, char **argv)
{
    assert_int_equal(argc, 2);
    save_recordings(argv[1]);
    save_jitdump(argv[1]);
    save_assembly(argv[1]);
    save_go_program(argv[1]);
    save_stack(argv[1], "unwind/x86-64", 0, &cpu_x86_64);
    save_stack(argv[1], "unwind/i386", 1, &cpu_i386);
    save_stack(argv[1], "unwind/aarch64", 2, &cpu_aarch64);
    return 0;
}
