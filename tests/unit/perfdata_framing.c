/* How records are packed by older and newer writers, and what damage does. */
#include "unit.h"

#include "made_recording.h"

#include <zstd.h>

TEST(attrs_may_be_shorter_or_longer_than_ours)
{
    static const uint32_t sizes[] = {64, 72, 96, 112, 136, 144, 256};
    SCOPED_BUFFER(records);
    add_sample(&records, 10, 0xa);
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        SCOPED_BUFFER(file);
        SCOPED_BUFFER(pipe);
        struct perf_event_attr attr = plain_attr();
        attr.size = sizes[i];
        attr.sample_period = 5;
        make_file_form(&file, attr, buffer_str(&records));
        assert_reads(&file, true, "10:a*5 ", NULL);

        /* With two events, the ids after each attr matter. */
        attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
        begin_pipe_form(&pipe, attr);
        attr.sample_period = 6;
        add_attr_record(&pipe, attr, 2);
        add_record(&pipe, PERF_RECORD_SAMPLE, WORDS(2, 0xb, THREAD(1), 10, 1, 0xb));
        assert_reads(&pipe, true, "10:b*6 ", NULL);
    }
}

TEST(unknown_and_unaligned_records_are_passed_over)
{
    static const uint32_t types[] = {40, 84, 200, RECORD_FIRST_OF_SIMPLEPERF + 7};
    SCOPED_BUFFER(out);
    begin_pipe_form(&out, plain_attr());
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct perf_event_header header = {types[i], 0, sizeof header + 3};
        buffer_add(&out, &header, sizeof header);
        buffer_add_text(&out, "new");
        add_sample(&out, 10 + i, 0xa);
    }
    assert_reads(&out, true, "10:a 11:a 12:a 13:a ", NULL);
}

TEST(a_hardware_trace_is_skipped_with_a_notice)
{
    SCOPED_BUFFER(out);
    begin_pipe_form(&out, plain_attr());
    for (uint64_t time = 10; time < 12; time++) {
        add_record(&out, RECORD_AUXTRACE, WORDS(1001, 0, 0, 0, 0));
        buffer_fill(&out, 9, 1001);
        add_sample(&out, time, 0xa);
    }
    assert_reads(&out, true, "10:a 11:a ", "skipped 2002 bytes of hardware trace");
}

/* As perf does: one stream that is flushed and never ended, cut with no regard for records. */
static void add_compressed(struct buffer *out, uint32_t type, struct str records, size_t piece)
{
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    for (; records.len; records = str_skip(records, piece)) {
        SCOPED_BUFFER(body);
        size_t room = ZSTD_compressBound(piece);
        ZSTD_inBuffer from = {records.ptr, str_head(records, piece).len, 0};
        ZSTD_outBuffer to = {memory_zeroed(room, 1), room, 0};
        assert_int_equal(ZSTD_compressStream2(zstd, &to, &from, ZSTD_e_flush), 0);
        if (type == RECORD_COMPRESSED2)
            buffer_add_u64(&body, to.pos);
        buffer_add(&body, to.dst, to.pos);
        if (type == RECORD_COMPRESSED2)
            buffer_fill(&body, 9, -to.pos % sizeof(uint64_t));
        add_record(out, type, buffer_str(&body));
        add_record(out, RECORD_FINISHED_ROUND, STR(""));
        free(to.dst);
    }
    ZSTD_freeCCtx(zstd);
}

TEST(records_may_straddle_both_kinds_of_compressed_record)
{
    SCOPED_BUFFER(records);
    for (uint64_t time = 10; time < 13; time++)
        add_sample(&records, time, time);
    for (size_t piece = 1; piece <= records.len; piece += 5) {
        SCOPED_BUFFER(out);
        begin_pipe_form(&out, plain_attr());
        add_compressed(&out, piece % 2 ? RECORD_COMPRESSED : RECORD_COMPRESSED2,
                       buffer_str(&records), piece);
        assert_reads(&out, true, "10:a 11:b 12:c ", NULL);
    }
}

TEST(a_compressed_record_may_outgrow_its_16_bit_size)
{
    SCOPED_BUFFER(records);
    SCOPED_BUFFER(expected);
    SCOPED_BUFFER(out);
    uint64_t seed = 1;
    for (uint64_t time = 1; time <= 20000; time++) {
        uint64_t ip = 1 + random_below(&seed, UINT64_C(1) << 46);
        add_sample(&records, time, ip);
        buffer_printf(&expected, "%" PRIu64 ":%" PRIx64 " ", time, ip);
    }
    begin_pipe_form(&out, plain_attr());
    add_compressed(&out, RECORD_COMPRESSED2, buffer_str(&records), records.len);
    assert_true(out.len > (size_t)2 * UINT16_MAX);

    struct reading reading = {0};
    read_recording(&reading, buffer_str(&out), TEXT_IN_FILE);
    assert_true(reading.ok);
    assert_true(str_equal(buffer_str(&reading.samples), buffer_str(&expected)));
    reading_deinit(&reading);
}

TEST(the_other_byte_order_is_refused_by_name)
{
    SCOPED_BUFFER(out);
    buffer_add_text(&out, "2ELIFREP");
    buffer_add_u64(&out, __builtin_bswap64(PIPE_HEADER_SIZE));
    assert_reads(&out, false, "", "big-endian");
}

TEST(damage_gives_the_samples_before_it_and_its_offset)
{
    const struct str faults[] = {
        WORDS(PERF_RECORD_SAMPLE),                           /* of size 0 */
        WORDS(UINT64_C(8) << 48),                            /* of type 0 */
        WORDS(UINT64_C(16) << 48 | PERF_RECORD_SAMPLE, 0xb), /* with no room for fields */
        WORDS(UINT64_C(40) << 48 | PERF_RECORD_SAMPLE, 0, 0, 0,
              UINT64_MAX), /* with an endless chain */
        WORDS(UINT64_C(16) << 48 | RECORD_COMPRESSED, 1),
        WORDS(UINT64_C(16) << 48 | RECORD_COMPRESSED2, INT32_MAX),
        WORDS(UINT64_C(16) << 48 | RECORD_TRACING_DATA, UINT32_MAX),
        WORDS(UINT64_C(16) << 48 | RECORD_AUXTRACE, INT64_MAX),
    };
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        SCOPED_BUFFER(out);
        SCOPED_BUFFER(message);
        begin_pipe_form(&out, plain_attr());
        add_sample(&out, 10, 0xa);
        buffer_printf(&message, "damaged at byte offset %zu:", out.len);
        buffer_add_str(&out, faults[i]);
        add_sample(&out, 11, 0xb);
        assert_reads(&out, false, "10:a ", buffer_cstr(&message));
    }
}

TEST(a_file_cut_anywhere_fails_after_its_whole_samples)
{
    SCOPED_BUFFER(records);
    SCOPED_BUFFER(out);
    add_sample(&records, 10, 0xa);
    size_t sample_size = records.len;
    add_sample(&records, 11, 0xb);
    make_file_form(&out, plain_attr(), buffer_str(&records));
    size_t first_end = out.len - sample_size;
    while (--out.len >= strlen(PERFDATA_MAGIC))
        assert_reads(&out, false, out.len >= first_end ? "10:a " : "", "damaged at byte offset");
}

TEST(a_killed_writer_may_leave_half_a_record)
{
    SCOPED_BUFFER(out);
    make_file_form(&out, plain_attr(), STR(""));
    add_sample(&out, 10, 0xa);
    add_sample(&out, 11, 0xb);
    out.len -= 5;
    assert_reads(&out, true, "10:a ", "its writer was killed");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attrs_may_be_shorter_or_longer_than_ours),
        cmocka_unit_test(unknown_and_unaligned_records_are_passed_over),
        cmocka_unit_test(a_hardware_trace_is_skipped_with_a_notice),
        cmocka_unit_test(records_may_straddle_both_kinds_of_compressed_record),
        cmocka_unit_test(a_compressed_record_may_outgrow_its_16_bit_size),
        cmocka_unit_test(the_other_byte_order_is_refused_by_name),
        cmocka_unit_test(damage_gives_the_samples_before_it_and_its_offset),
        cmocka_unit_test(a_file_cut_anywhere_fails_after_its_whole_samples),
        cmocka_unit_test(a_killed_writer_may_leave_half_a_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
