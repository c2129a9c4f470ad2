/* Random samples, printed and then folded in any blocks on any threads, give their stacks back. */
#include "unit.h"

#include "folded/printer.h"
#include "profile/fold.h"
#include "samples/printer.h"
#include "samples/reader.h"
#include "text_input.h"

enum {
    ROUNDS = 600,
    DEEPEST = 6,
    MOST_PIPED_BYTES = 60000,
    MOST_THREADS = 6,
};

struct name {
    const char *printed, *folded;
};

static const struct name threads[] = {
    {"ovend", "ovend"},
    {"k", "k"},
    {"tray pool 1", "tray_pool_1"},
    {"cafe", "cafe"},
    {"[fan] 2: x", "[fan]_2:_x"},
    {"kworker/u8:2", "kworker/u8:2"},
};

static const struct name functions[] = {
    {"main", "main"},
    {"add", "add"},
    {"knead(int, void (*)(int))", "knead"},
    {"Oven<(Heat)1>::operator()() const", "Oven<(Heat)1>::operator()"},
    {"(anonymous namespace)::mix", "(anonymous namespace)::mix"},
    {"main.(*Oven).Bake", "main.(*Oven).Bake"},
    {"<[f32; 16] as rye::Weigh>::total", "<[f32: 16] as rye::Weigh>::total"},
};

static const char *const objects[] = {"/opt/ovend", "/opt/my app (2)/lib.so", "[kernel.kallsyms]"};

struct round {
    uint64_t seed;
    unsigned fields;
    bool has_chains;
    uint64_t addresses;
    struct arena arena;
    struct buffer text;
    struct fold *expected; /* is given names directly, so no text is parsed for it */
};

#define PICK(round, choices) (&(choices)[random_below(&(round)->seed, COUNT_OF(choices))])

static unsigned pick_fields(struct round *round)
{
    static const unsigned optional[] = {FIELD_PID,    FIELD_CPU,    FIELD_TIME,
                                        FIELD_PERIOD, FIELD_SYMOFF, FIELD_SRCLINE};
    unsigned fields = FIELD_COMM | FIELD_TID | FIELD_EVENT | FIELD_IP | FIELD_SYM | FIELD_DSO;
    for (size_t i = 0; i < COUNT_OF(optional); i++)
        fields |= random_below(&round->seed, 2) ? optional[i] : 0;
    return fields;
}

static uint32_t expected_id(struct round *round, const struct name *name)
{
    return intern(fold_stack_sink(round->expected).names, str_from(name->folded));
}

static struct frame pick_frame(struct round *round, const struct name *function)
{
    /* With few addresses lines repeat, and are cached; with many, others stand in for them. */
    return (struct frame){.address = 0x55aa00001120 + random_below(&round->seed, round->addresses),
                          .has_offset = true,
                          .symbol = str_from(function->printed),
                          .object = str_from(*PICK(round, objects)),
                          .srcline = STR("dough.c:58")};
}

static void add_sample(struct round *round)
{
    struct frame frames[DEEPEST];
    struct frame *chain[DEEPEST];
    uint32_t ids[DEEPEST + 1];
    const struct name *thread = PICK(round, threads);
    struct sample sample = {.fields = round->fields,
                            .usual_fields = round->fields,
                            .comm = str_from(thread->printed),
                            .event = STR("cycles:u"),
                            .has_chain = round->has_chains,
                            .frames = chain};
    sample.pid = sample.tid = (int32_t)random_below(&round->seed, 200000);
    sample.time_ns = random_below(&round->seed, 100000 * NS_PER_S);
    sample.period = 1 + random_below(&round->seed, UINT32_MAX);
    sample.depth = round->has_chains ? random_below(&round->seed, DEEPEST + 1) : 1;

    ids[0] = expected_id(round, thread);
    for (size_t i = 0; i < sample.depth; i++) {
        const struct name *function = PICK(round, functions);
        frames[i] = pick_frame(round, function);
        chain[i] = &frames[i];
        ids[sample.depth - i] = expected_id(round, function);
    }
    sample_print(&round->text, &sample, &(struct sample_style){0});
    weight_t weight = weight_of(round->fields & FIELD_PERIOD ? sample.period : 1);
    struct stack_sink sink = fold_stack_sink(round->expected);
    sink.take(sink.context, &(struct weighted_stack){{ids, sample.depth + 1}, .weight = weight});
}

static void fold_text(struct round *round, struct fold *fold)
{
    struct sample_reader reader = {.strict = true};
    reader.threads = 1 + (unsigned)random_below(&round->seed, MOST_THREADS);
    bool piped = random_below(&round->seed, 2) && round->text.len < MOST_PIPED_BYTES;
    struct input input;
    text_input_open(&input, buffer_str(&round->text), piped ? TEXT_IN_PIPE : TEXT_IN_FILE);
    input.block_size = 1 + random_below(&round->seed, 2000);

    struct error error;
    if (!sample_reader_read(&reader, &input, fold_sink(fold, &reader.info), &error))
        fail_test("%s\n", error.message);
    fold_gather(fold);
    input_close(&input);
    sample_reader_deinit(&reader);
}

/* The text is too short for the writer to flush it. */
static struct buffer print(const struct fold *fold)
{
    struct writer out = {.fd = -1};
    folded_print_stacks(fold_stacks(fold), &out);
    assert_true(out.errnum == 0 && out.buffer.len > 0);
    return out.buffer;
}

static void play_round(uint64_t seed)
{
    const struct fold_options options = {.ordered = seed % 4 == 0};
    struct round round = {.seed = seed, .expected = fold_create(&options)};
    round.fields = pick_fields(&round);
    round.has_chains = random_below(&round.seed, 4);
    round.addresses = random_below(&round.seed, 4) ? 2 : 5000;
    for (uint64_t left = 1 + random_below(&round.seed, round.addresses > 2 ? 1500 : 200); left > 0;
         left--)
        add_sample(&round);

    struct fold *fold = fold_create(&options);
    fold_text(&round, fold);
    struct buffer actual = print(fold);
    struct buffer expected = print(round.expected);
    if (!str_equal(buffer_str(&actual), buffer_str(&expected)))
        print_error("with seed %ju:\n", (uintmax_t)seed);
    assert_string_equal(buffer_cstr(&actual), buffer_cstr(&expected));

    buffer_deinit(&actual);
    buffer_deinit(&expected);
    fold_destroy(fold);
    fold_destroy(round.expected);
    buffer_deinit(&round.text);
    arena_deinit(&round.arena);
}

TEST(printed_samples_fold_back_to_their_stacks)
{
    for (uint64_t seed = 1; seed <= ROUNDS; seed++)
        play_round(seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printed_samples_fold_back_to_their_stacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
