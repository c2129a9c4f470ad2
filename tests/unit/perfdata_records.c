/* What records mean, for those that need another kernel, CPU or perf to be recorded. */
#include "unit.h"

#include "made_recording.h"

TEST(a_round_mark_is_no_barrier_and_ties_keep_their_order)
{
    SCOPED_BUFFER(out);
    begin_pipe_form(&out, plain_attr());
    add_sample(&out, 10, 0xa);
    add_record(&out, RECORD_FINISHED_ROUND, STR(""));
    add_sample(&out, 40, 0xb);
    add_sample(&out, 20, 0xc);
    add_record(&out, RECORD_FINISHED_ROUND, STR(""));
    add_sample(&out, 20, 0xd);
    add_sample(&out, 15, 0xe);
    add_record(&out, RECORD_FINISHED_ROUND, STR(""));
    add_sample(&out, 50, 0xf);
    assert_reads(&out, true, "10:a 15:e 20:c 20:d 40:b 50:f ", NULL);
}

static void add_deferred_sample(struct buffer *out, int tid, uint64_t time, uint64_t cookie)
{
    add_record(out, PERF_RECORD_SAMPLE,
               WORDS(0xf1, THREAD(tid), time, 4, PERF_CONTEXT_KERNEL, 0xf1, CONTEXT_USER_DEFERRED,
                     cookie));
}

TEST(deferred_chains_join_the_samples_of_their_thread_and_cookie)
{
    SCOPED_BUFFER(out);
    begin_pipe_form(&out, plain_attr());
    add_deferred_sample(&out, 1, 10, 77);
    add_deferred_sample(&out, 2, 11, 77);
    add_record(&out, PERF_RECORD_SAMPLE, WORDS(0xa1, THREAD(1), 12, 2, CONTEXT_USER_DEFERRED, 77));
    add_record(&out, RECORD_CALLCHAIN_DEFERRED, WORDS(77, 2, 0xa1, 0xa2, THREAD(1), 13));
    add_record(&out, RECORD_CALLCHAIN_DEFERRED, WORDS(77, 1, 0xb1, THREAD(2), 14));
    assert_reads(&out, true, "10:f1,a1,a2 12:a1,a2 11:f1,b1 ", NULL);
}

TEST(a_sample_whose_deferred_chain_never_comes_is_truncated)
{
    SCOPED_BUFFER(out);
    begin_pipe_form(&out, plain_attr());
    add_deferred_sample(&out, 1, 10, 77);
    add_deferred_sample(&out, 1, 11, 78);
    add_record(&out, RECORD_CALLCHAIN_DEFERRED, WORDS(79, 1, 0xa1, THREAD(1), 12));
    add_deferred_sample(&out, 1, 13, 80);
    assert_reads(&out, true, "10:f1,[truncated] 11:f1,[truncated] 13:f1,[truncated] ", NULL);
}

TEST(a_branch_call_stack_replaces_the_user_chain)
{
    struct perf_event_attr attr = plain_attr();
    attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
    for (int has_index = 0; has_index < 2; has_index++) {
        SCOPED_BUFFER(out);
        SCOPED_BUFFER(body);
        attr.branch_sample_type =
            PERF_SAMPLE_BRANCH_CALL_STACK | (has_index ? PERF_SAMPLE_BRANCH_HW_INDEX : 0);
        begin_pipe_form(&out, attr);
        buffer_add_str(&body, WORDS(0xf1, THREAD(1), 10, 4, PERF_CONTEXT_KERNEL, 0xf1,
                                    PERF_CONTEXT_USER, 0xa5, 2));
        if (has_index)
            buffer_add_u64(&body, 31);
        buffer_add_str(&body, WORDS(0xb4, 0xa0, 0, 0xc4, 0xb0, 0));
        add_record(&out, PERF_RECORD_SAMPLE, buffer_str(&body));
        assert_reads(&out, true, "10:f1,a0,b4,c4 ", NULL);
    }
}

static void add_group_sample(struct buffer *out, int tid, uint64_t time, uint64_t leader,
                             uint64_t member)
{
    add_record(out, PERF_RECORD_SAMPLE,
               WORDS(1, 0xa, THREAD(tid), time, 2, leader, 1, 0, member, 2, 0));
}

TEST(inherited_group_totals_grow_in_each_thread_apart)
{
    SCOPED_BUFFER(out);
    struct perf_event_attr attr = plain_attr();
    attr.sample_type ^= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN;
    attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_LOST;
    attr.inherit = 1;
    begin_pipe_form(&out, attr);
    add_attr_record(&out, attr, 2);
    add_group_sample(&out, 1, 10, 100, 7);
    add_group_sample(&out, 2, 11, 90, 0);
    add_group_sample(&out, 1, 12, 250, 7);
    add_group_sample(&out, 2, 13, 95, 3);
    assert_reads(&out, true, "10:a*100 10:a*7 11:a*90 12:a*150 13:a*5 13:a*3 ", NULL);
}

TEST(closing_totals_of_lost_samples_count_only_what_is_new)
{
    SCOPED_BUFFER(out);
    begin_pipe_form(&out, plain_attr());
    add_sample(&out, 10, 0xa);
    add_record(&out, PERF_RECORD_LOST, WORDS(1, 5, THREAD(1), 11));
    add_record(&out, PERF_RECORD_LOST_SAMPLES, WORDS(2, THREAD(1), 12));
    add_sample(&out, 13, 0xb);
    add_record(&out, PERF_RECORD_LOST_SAMPLES, WORDS(5, 0, 0));
    assert_reads(&out, true, "10:a lost:5 lost:2 13:b ", NULL);
    add_record(&out, PERF_RECORD_LOST_SAMPLES, WORDS(3, 0, 0));
    assert_reads(&out, true, "10:a lost:5 lost:2 13:b lost:3 ", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_round_mark_is_no_barrier_and_ties_keep_their_order),
        cmocka_unit_test(deferred_chains_join_the_samples_of_their_thread_and_cookie),
        cmocka_unit_test(a_sample_whose_deferred_chain_never_comes_is_truncated),
        cmocka_unit_test(a_branch_call_stack_replaces_the_user_chain),
        cmocka_unit_test(inherited_group_totals_grow_in_each_thread_apart),
        cmocka_unit_test(closing_totals_of_lost_samples_count_only_what_is_new),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
