/* Folds as pcollapse does, with any of its options, and checks what comes out. */
#pragma once

#include "fuzz.h"

#include "folded/printer.h"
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
                     &options.no_recursion,  &options.ordered};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        *flags[i] = choose(choices);
    options.skip_after_count = choose(choices);
    return options;
}

/* Whatever went in, each line that comes out is a stack and a weight. */
static inline void check_fold(const struct fold *fold)
{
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
        check_fold(fold);
    measure_deinit(&summary.measure);
    timeline_destroy(summary.timeline);
}
