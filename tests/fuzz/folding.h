/* Folds as pcollapse does, with any of its options, and checks what comes out. */
#pragma once

#include "fuzz.h"

#include "folded/printer.h"
#include "folded/reader.h"
#include "profile/fold.h"

static inline struct fold_options choose_fold_options(uint64_t *choices)
{
    static const char *const skip_after[] = {"main"};
    struct fold_options options = {.skip_after = skip_after};
    struct naming *naming = &options.naming;
    bool *flags[] = {&naming->mark_kernel,   &naming->mark_jit, &naming->mark_inlined,
                     &naming->addresses,     &naming->srcline,  &naming->signatures,
                     &naming->no_templates,  &naming->pid,      &naming->tid,
                     &naming->merge_threads, &options.count,    &options.no_comm,
                     &options.no_recursion,  &options.ordered,  &options.timeline};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        *flags[i] = choose(choices);
    options.skip_after_count = choose(choices);
    return options;
}

static inline bool read_folded(struct str bytes, const struct folded_options *options,
                               struct profile_summary *summary)
{
    struct error error;
    struct input input = input_holding(bytes);
    struct folded_reader *reader = folded_reader_create(options);
    bool ok =
        folded_reader_read(reader, &input, &error) && folded_reader_finish(reader, summary, &error);
    folded_reader_destroy(reader);
    input_close(&input);
    return ok;
}

/* The cells of each stack add up to its weight. */
static inline void check_cells(const struct stacks *stacks, const struct timeline *timeline)
{
    CHECK(timeline->threads.count <= TIMELINE_MOST_THREADS);
    for (uint32_t id = 0; id < stacks_count(stacks); id++) {
        struct cell_range cells = timeline_cells_of(timeline, id);
        weight_t sum = 0;
        for (size_t i = 0; i < cells.count; i++) {
            CHECK(cell_slice(&cells.items[i]) < timeline->slices);
            CHECK(cell_thread(&cells.items[i]) <
                  (timeline->by_thread ? timeline->threads.count : 1));
            sum += weight_of(cells.items[i].weight);
        }
        CHECK(sum == stacks->weights.items[id]);
    }
}

/* What is printed has a timeline again, with the same slices. */
static inline void check_reads_back(const struct stacks *stacks, struct timeline *timeline)
{
    SCOPED_OUTPUT(out);
    folded_print_timeline(stacks, timeline, &out);
    const struct fold_options folding = {.timeline = true};
    struct fold *fold = fold_create(&folding);
    struct profile_summary again = {0};
    /* The reader takes a stack whose root starts with "# " for a comment, so it may find none. */
    if (read_folded(buffer_str(&out.buffer),
                    &(struct folded_options){.sink = fold_stack_sink(fold)}, &again) &&
        again.total) {
        CHECK(again.timeline && again.timeline->slice_ns == timeline->slice_ns &&
              again.timeline->slices == timeline->slices);
        check_cells(fold_stacks(fold), again.timeline);
    }
    measure_deinit(&again.measure);
    timeline_destroy(again.timeline);
    fold_destroy(fold);
}

/* Whatever went in, each line that comes out is a stack and a weight. `timeline` may be NULL. */
static inline void check_fold(const struct fold *fold, struct timeline *timeline)
{
    if (timeline) {
        check_cells(fold_stacks(fold), timeline);
        check_reads_back(fold_stacks(fold), timeline);
    }
    SCOPED_OUTPUT(out);
    folded_print_stacks(fold_stacks(fold), &out);
    for (struct str rest = buffer_str(&out.buffer); rest.len;) {
        struct str line = str_take_until(&rest, '\n');
        weight_t weight;
        CHECK(weight_parse(str_drop_word(&line), &weight));
        CHECK(str_trim(line).len);
    }
}

static inline void finish_fold(struct fold *fold)
{
    struct profile_summary summary = {0};
    struct error error;
    fold_gather(fold);
    if (fold_finish_samples(fold, &summary, &error))
        check_fold(fold, summary.timeline);
    measure_deinit(&summary.measure);
    timeline_destroy(summary.timeline);
}
