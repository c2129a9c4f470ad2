#include "profile/name_matching.h"

#include "profile/name_stems.h"
#include "profile/naming.h"
#include "profile/wakers.h"

#include <math.h>

/* A function with less of the total than this has too few samples to be known by its weight. */
#define LIGHT_SHARE 0.005
/* A family was renumbered if more of its weight than this is under names that one side lacks. */
#define RENUMBERED_SHARE 0.1
/* Weights are alike if they differ by no more than this part of the larger. */
#define LIKENESS 0.2
/* Each of this many members of a side is tried against each of the other's. */
#define MOST_TRIED 256

/* The names that have one stem. */
struct function {
    struct str stem;
    struct str name; /* as it will be shown */
    uint32_t family;
    uint32_t spellings;
    char mark;       /* that all its spellings have, or 0 */
    bool is_changed; /* some stack of it has another weight on the other side */

    double total[SIDES], self[SIDES];
    size_t runs[SIDES];          /* how many have it */
    size_t depth;                /* the least at which it is found */
    size_t last_stack, last_run; /* plus one, so that each counts once */

    struct str matches[SIDES]; /* its name on each side; NULL until that is settled */
};

struct matching {
    const struct comparison *comparison;
    struct interner stems, families, texts;
    uint32_t *function_of;            /* by name id */
    ARRAY(struct function) functions; /* by id in `stems` */
};

/* A family's functions on each side, the heaviest first. */
struct family {
    struct str name;
    ARRAY(struct function *) members[SIDES];
    double light[SIDES]; /* the weight that a heavy member has at least */
};

/* By name id: whether it is a root with callees or a waker's thread, and no function's callee. */
static bool *find_threads(const struct stacks *stacks)
{
    bool *is_thread = memory_zeroed(interner_count(&stacks->names), sizeof *is_thread);
    bool *is_called = memory_zeroed(interner_count(&stacks->names), sizeof *is_called);
    for (uint32_t id = 0; id < stacks_count(stacks); id++) {
        struct stack stack = stacks_get(stacks, id);
        bool has_waker = wakers_own_depth(&stacks->names, stack) < stack.depth;
        for (size_t i = 0; i < stack.depth && stack.depth > 1; i++) {
            uint32_t name = stack.names[i];
            is_called[name] |= i > 0 && i + has_waker < stack.depth;
            is_thread[name] = !is_called[name];
        }
    }
    free(is_called);
    return is_thread;
}

static void add_spelling(struct matching *matching, struct function *function, struct str name)
{
    struct str unmarked = name;
    char mark = naming_drop_mark(&unmarked);
    if (!function->spellings++) {
        function->name = name;
        function->mark = mark;
        return;
    }
    if (mark != function->mark)
        function->mark = 0;
    SCOPED_BUFFER(text);
    buffer_add_str(&text, function->stem);
    if (char_is_one_of(function->mark, "ji"))
        buffer_printf(&text, "_[%c]", function->mark);
    function->name = intern_text(&matching->texts, buffer_str(&text));
}

static void find_functions(struct matching *matching)
{
    const struct stacks *stacks = &matching->comparison->stacks;
    bool *is_thread = find_threads(stacks);
    SCOPED_BUFFER(text);
    for (uint32_t name = 0; name < interner_count(&stacks->names); name++) {
        text.len = 0;
        name_add_stem(&text, interner_text(&stacks->names, name), is_thread[name]);
        uint32_t id = matching->function_of[name] = intern(&matching->stems, buffer_str(&text));
        if (id == matching->functions.count) {
            struct function function = {interner_text(&matching->stems, id), .depth = SIZE_MAX};
            text.len = 0;
            name_add_family(&text, function.stem);
            function.family = intern(&matching->families, buffer_str(&text));
            array_push(&matching->functions, function);
        }
        add_spelling(matching, &matching->functions.items[id], interner_text(&stacks->names, name));
    }
    free(is_thread);
}

static void weigh_functions(struct matching *matching)
{
    const struct comparison *comparison = matching->comparison;
    size_t run_number = 0, stack_number = 0;
    array_each (run, &comparison->runs) {
        run_number++;
        array_each (entry, &run->stacks) {
            struct stack stack = stacks_get(&comparison->stacks, entry->id);
            const weight_t *means = comparison->weights.items[entry->id].of;
            double weight = weight_value(entry->weight) / (double)comparison->run_counts[run->side];
            stack_number++;
            for (size_t i = 0; i < stack.depth; i++) {
                struct function *function =
                    &matching->functions.items[matching->function_of[stack.names[i]]];
                function->is_changed |= means[SIDE_OLD] != means[SIDE_NEW];
                function->total[run->side] += function->last_stack == stack_number ? 0 : weight;
                function->self[run->side] += i + 1 == stack.depth ? weight : 0;
                function->runs[run->side] += function->last_run != run_number;
                function->depth = i < function->depth ? i : function->depth;
                function->last_stack = stack_number;
                function->last_run = run_number;
            }
        }
    }
}

static enum side other_side(enum side side)
{
    return side == SIDE_OLD ? SIDE_NEW : SIDE_OLD;
}

static bool is_free(const struct function *function, enum side side)
{
    return function->runs[side] && !function->matches[side].ptr;
}

static bool is_heavy(const struct family *family, const struct function *function, enum side side)
{
    return function->total[side] >= family->light[side];
}

static void pair(struct function *old, struct function *new)
{
    old->matches[SIDE_OLD] = new->matches[SIDE_NEW] = new->name;
}

/* 0 for the same weights, and 1 for ones that have nothing in common. */
static double unlikeness(const struct function *old, const struct function *new)
{
    double larger = fmax(old->total[SIDE_OLD], new->total[SIDE_NEW]);
    double gap = fmax(fabs(old->total[SIDE_OLD] - new->total[SIDE_NEW]),
                      fabs(old->self[SIDE_OLD] - new->self[SIDE_NEW]));
    return larger > 0 ? gap / larger : 0;
}

static void pair_by_name(struct family *family, double most_unlike)
{
    array_each (member, &family->members[SIDE_NEW])
        if (is_free(*member, SIDE_OLD) && is_free(*member, SIDE_NEW) &&
            unlikeness(*member, *member) <= most_unlike)
            pair(*member, *member);
}

/* In a chain of calls all weigh much the same, so the same depth counts for more than the weight.
 */
static void pair_by_likeness(struct family *family)
{
    for (size_t n = 0; n < family->members[SIDE_NEW].count && n < MOST_TRIED; n++) {
        struct function *new = family->members[SIDE_NEW].items[n], *best = NULL;
        if (!is_free(new, SIDE_NEW) || !is_heavy(family, new, SIDE_NEW))
            continue;
        double least_cost = INFINITY;
        for (size_t o = 0; o < family->members[SIDE_OLD].count && o < MOST_TRIED; o++) {
            struct function *old = family->members[SIDE_OLD].items[o];
            double gap = unlikeness(old, new), cost = gap + (old->depth != new->depth);
            if (is_free(old, SIDE_OLD) && gap <= LIKENESS && cost < least_cost) {
                best = old;
                least_cost = cost;
            }
        }
        if (best)
            pair(best, new);
    }
}

static void pair_by_rank(struct family *family)
{
    size_t n = 0;
    array_each (old, &family->members[SIDE_OLD]) {
        struct function **news = family->members[SIDE_NEW].items;
        while (n < family->members[SIDE_NEW].count && !is_free(news[n], SIDE_NEW))
            n++;
        if (n < family->members[SIDE_NEW].count && is_free(*old, SIDE_OLD) &&
            (is_heavy(family, *old, SIDE_OLD) || is_heavy(family, news[n], SIDE_NEW)))
            pair(*old, news[n]);
    }
}

enum numbering {
    NUMBERS_HOLD,
    NUMBERS_MAY_HAVE_SHIFTED, /* one lambda more gives each later one the name of the next */
    NUMBERS_DIFFER_BY_SIDE,
    NUMBERS_DIFFER_BY_RUN, /* as the addresses of a JIT's code do */
};

static enum numbering judge_numbering(const struct family *family, const size_t *run_counts)
{
    if (!family->members[SIDE_OLD].count || !family->members[SIDE_NEW].count)
        return NUMBERS_HOLD;
    enum numbering numbering = NUMBERS_HOLD;
    for (enum side side = 0; side < SIDES; side++) {
        double all = 0, on_this_side_only = 0, in_one_run_only = 0;
        array_each (member, &family->members[side]) {
            double weight = (*member)->total[side];
            bool is_on_both = (*member)->runs[other_side(side)] > 0;
            all += weight;
            on_this_side_only += is_on_both ? 0 : weight;
            in_one_run_only += is_on_both || (*member)->runs[side] > 1 ? 0 : weight;
        }
        if (on_this_side_only > 0 && numbering == NUMBERS_HOLD && !name_is_address(family->name))
            numbering = NUMBERS_MAY_HAVE_SHIFTED;
        /* Rare functions come and go with the luck of sampling. */
        if (on_this_side_only < fmin(all, family->light[side]))
            continue;
        if (run_counts[side] > 1 && in_one_run_only > all / 2)
            return NUMBERS_DIFFER_BY_RUN;
        if (on_this_side_only > RENUMBERED_SHARE * all)
            numbering = NUMBERS_DIFFER_BY_SIDE;
    }
    return numbering;
}

/* A heavy one that is left over came or went. The others are summed under the family's name. */
static void name_leftovers(struct family *family, enum numbering numbering)
{
    for (enum side side = 0; side < SIDES; side++) {
        array_each (member, &family->members[side]) {
            bool is_name_taken = side == SIDE_OLD && (*member)->runs[SIDE_NEW];
            bool is_summed =
                is_name_taken || numbering == NUMBERS_DIFFER_BY_RUN ||
                (numbering == NUMBERS_DIFFER_BY_SIDE && !is_heavy(family, *member, side));
            if (is_free(*member, side))
                (*member)->matches[side] = is_summed ? family->name : (*member)->name;
        }
    }
}

static void match_family(struct family *family, const size_t *run_counts)
{
    /* How unlike two of the same name may be, and still be paired before all others. */
    static const double trust_in_names[] = {[NUMBERS_HOLD] = INFINITY,
                                            [NUMBERS_MAY_HAVE_SHIFTED] = 0.5,
                                            [NUMBERS_DIFFER_BY_SIDE] = LIKENESS};
    enum numbering numbering = judge_numbering(family, run_counts);
    if (numbering != NUMBERS_DIFFER_BY_RUN) {
        pair_by_name(family, trust_in_names[numbering]);
        pair_by_likeness(family);
        pair_by_name(family, INFINITY);
    }
    if (numbering == NUMBERS_DIFFER_BY_SIDE)
        pair_by_rank(family);
    name_leftovers(family, numbering);
}

static int by_weight(const void *left, const void *right, void *context)
{
    const struct function *a = *(struct function *const *)left;
    const struct function *b = *(struct function *const *)right;
    enum side side = *(const enum side *)context;
    int order = THREE_WAY(b->total[side], a->total[side]);
    order = order ? order : THREE_WAY(a->depth, b->depth);
    return order ? order : str_compare(a->stem, b->stem);
}

static void match_families(struct matching *matching)
{
    uint32_t count = interner_count(&matching->families);
    struct family *families = memory_zeroed(count, sizeof *families);
    array_each (function, &matching->functions)
        for (enum side side = 0; side < SIDES; side++)
            if (function->runs[side])
                array_push(&families[function->family].members[side], function);
    for (uint32_t id = 0; id < count; id++) {
        struct family *family = &families[id];
        family->name = interner_text(&matching->families, id);
        for (enum side side = 0; side < SIDES; side++) {
            family->light[side] = LIGHT_SHARE * weight_value(matching->comparison->totals.of[side]);
            if (family->members[side].count > 1)
                qsort_r(family->members[side].items, family->members[side].count,
                        array_item_size(&family->members[side]), by_weight, &side);
        }
        match_family(family, matching->comparison->run_counts);
        for (enum side side = 0; side < SIDES; side++)
            array_deinit(&family->members[side]);
    }
    free(families);
}

static struct matched_name *list_matches(const struct matching *matching, struct interner *names)
{
    const struct interner *as_read = &matching->comparison->stacks.names;
    struct matched_name *matches = memory_zeroed(interner_count(as_read), sizeof *matches);
    bool is_any_renamed = false;
    for (uint32_t id = 0; id < interner_count(as_read); id++) {
        const struct function *function = &matching->functions.items[matching->function_of[id]];
        struct str name = interner_text(as_read, id);
        matches[id].is_piece = name_is_piece(name);
        for (enum side side = 0; side < SIDES; side++) {
            struct str match =
                function->is_changed && function->runs[side] ? function->matches[side] : name;
            matches[id].names[side] = intern(names, match);
            is_any_renamed |= !str_equal(match, name);
        }
    }
    if (is_any_renamed)
        return matches;
    free(matches);
    return NULL;
}

struct matched_name *name_matching_find(const struct comparison *comparison, struct interner *names)
{
    struct matching matching = {comparison};
    matching.function_of =
        memory_zeroed(interner_count(&comparison->stacks.names), sizeof *matching.function_of);
    find_functions(&matching);
    weigh_functions(&matching);
    match_families(&matching);
    struct matched_name *matches = list_matches(&matching, names);
    interner_deinit(&matching.stems);
    interner_deinit(&matching.families);
    interner_deinit(&matching.texts);
    free(matching.function_of);
    array_deinit(&matching.functions);
    return matches;
}
