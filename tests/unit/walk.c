/* Walks over stacks made by hand, for what no program on one CPU can show. */
#include "unit.h"

#include "made_code.h"

enum {
    FUNCTION_SIZE = 0x100,
    LOW_STACK = 0x10000,
    HIGH_STACK = 0x900000
};

enum function {
    FRAMED = 1,
    SWITCHES,
    ROOT,
    FUNCTIONS
};

#define IN(function) ((function) * (uint64_t)FUNCTION_SIZE + 0x10)
#define BYTES(words) ((struct str){(const char *)(words), sizeof(words)})

struct program {
    struct walk_code code;
    struct unwind_rule rules[FUNCTIONS];
};

static struct unwind_rule *find_rule(struct walk_code *code, uint64_t address,
                                     bool is_caller __attribute__((unused)))
{
    struct program *program = (struct program *)code;
    return address / FUNCTION_SIZE < FUNCTIONS ? &program->rules[address / FUNCTION_SIZE] : NULL;
}

/* Frames of two words, as Go lays them out for each CPU. */
static struct program make_program(const struct cpu *cpu)
{
    struct program program = {{find_rule, find_no_rule, never, never}};
    struct unwind_rule rule = {.kind = RULE_PLACES,
                               .has_frame_record = true,
                               .cfa = {16, PLACE_SP},
                               .return_address = {-8, PLACE_CFA},
                               .fp = {-16, PLACE_CFA}};
    if (cpu == &cpu_aarch64) {
        rule.return_address = (struct place){0, PLACE_SP};
        rule.fp = (struct place){-8, PLACE_SP};
    }
    program.rules[FRAMED] = rule;
    program.rules[SWITCHES] = (struct unwind_rule){.kind = RULE_PLACES,
                                                   .has_frame_record = true,
                                                   .switches_stack = true,
                                                   .cfa = {cpu == &cpu_aarch64 ? 24 : 16, PLACE_FP},
                                                   .return_address = {8, PLACE_FP},
                                                   .fp = {0, PLACE_FP}};
    program.rules[ROOT].kind = RULE_ROOT;
    return program;
}

static struct walk_input sampled_in_framed(const struct cpu *cpu, struct str stack, uint64_t fp)
{
    struct walk_input input = {.cpu = cpu, .stack = stack};
    registers_set(&input.registers, cpu->pc, IN(FRAMED));
    registers_set(&input.registers, cpu->sp, HIGH_STACK);
    registers_set(&input.registers, cpu->fp, fp);
    return input;
}

/* `functions` has a digit for each frame, leaf first. */
static void assert_walk(const struct walk_input *input, enum walk_end end, const char *functions)
{
    struct program program = make_program(input->cpu);
    walk_frames frames = {0};
    assert_int_equal(unwind_walk(input, &program.code, &frames), end);
    assert_int_equal(frames.count, strlen(functions));
    for (size_t i = 0; i < frames.count; i++)
        assert_int_equal(frames.items[i].address / FUNCTION_SIZE, functions[i] - '0');
    array_deinit(&frames);
}

TEST(stops_at_a_switch_to_a_stack_that_was_not_copied)
{
    const uint64_t high[] = {LOW_STACK, IN(SWITCHES)};
    struct walk_input input = sampled_in_framed(&cpu_x86_64, BYTES(high), HIGH_STACK);
    assert_walk(&input, WALK_STACK_SWITCH, "12");
}

TEST(stops_where_the_copy_runs_out)
{
    const uint64_t high[] = {0, IN(FRAMED), 0};
    struct walk_input input = sampled_in_framed(&cpu_x86_64, BYTES(high), HIGH_STACK);
    assert_walk(&input, WALK_COPY_RAN_OUT, "11");
}

TEST(ends_where_switches_form_a_loop)
{
    const uint64_t high[] = {HIGH_STACK, IN(SWITCHES)};
    struct walk_input input = sampled_in_framed(&cpu_x86_64, BYTES(high), HIGH_STACK);
    assert_walk(&input, WALK_LOST_TRACK, "1222");
}

TEST(ignores_a_chain_from_a_reused_frame_pointer)
{
    const uint64_t chain[] = {IN(FRAMED), IN(ROOT)};
    struct walk_input input = sampled_in_framed(&cpu_x86_64, STR(""), HIGH_STACK);
    input.kernel_chain = BYTES(chain);
    assert_walk(&input, WALK_ROOT, "13");
    registers_set(&input.registers, cpu_x86_64.fp, LOW_STACK);
    assert_walk(&input, WALK_COPY_RAN_OUT, "1");
}

TEST(finds_the_chain_from_a_record_below_the_copy)
{
    const uint64_t near[] = {IN(SWITCHES), 0};
    const uint64_t near_chain[] = {IN(FRAMED), IN(SWITCHES), IN(FRAMED), IN(ROOT)};
    struct walk_input input = sampled_in_framed(&cpu_aarch64, BYTES(near), HIGH_STACK - 8);
    input.kernel_chain = BYTES(near_chain);
    assert_walk(&input, WALK_ROOT, "1213");

    const uint64_t far[] = {IN(FRAMED), LOW_STACK, IN(SWITCHES), 0};
    const uint64_t far_chain[] = {IN(FRAMED), IN(FRAMED), IN(SWITCHES), IN(FRAMED), IN(ROOT)};
    input.stack = BYTES(far);
    assert_walk(&input, WALK_STACK_SWITCH, "112");
    input.kernel_chain = BYTES(far_chain);
    assert_walk(&input, WALK_ROOT, "11213");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stops_at_a_switch_to_a_stack_that_was_not_copied),
        cmocka_unit_test(stops_where_the_copy_runs_out),
        cmocka_unit_test(ends_where_switches_form_a_loop),
        cmocka_unit_test(ignores_a_chain_from_a_reused_frame_pointer),
        cmocka_unit_test(finds_the_chain_from_a_record_below_the_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
