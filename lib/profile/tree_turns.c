#include "profile/tree_turns.h"

enum {
    FEWEST_TURNS = 20,
    MOST_SAMPLES_IN_A_TURN = 20,
    DEEPEST_START = 4, /* app;clone3;start_thread;worker */
};

static struct str name_of(const struct tree *tree, uint32_t node)
{
    uint32_t name = tree->nodes.items[node].name;
    return name == TREE_OWN_TIME ? STR("") : interner_text(&tree->names, name);
}

/* Within one thread these frames never end: its name, and where it was started. */
static bool lasts_as_long_as_thread(const struct tree *tree, struct tree_walk walk)
{
    struct str name = name_of(tree, walk.node);
    struct str caller = name_of(tree, tree->nodes.items[walk.node].parent);
    return name.len && (walk.depth == 1 || str_equal(name, STR("_start")) ||
                        str_equal(caller, STR("start_thread")));
}

bool tree_threads_take_turns(const struct tree *tree, double samples)
{
    bool *was_seen = memory_zeroed(interner_count(&tree->names), sizeof *was_seen);
    size_t turns = 0;
    struct tree_walk walk = {0};
    bool is_turn = false;
    while (tree_walk_next(tree, &walk, !is_turn && walk.depth < DEEPEST_START)) {
        is_turn = false;
        if (lasts_as_long_as_thread(tree, walk)) {
            bool *seen = &was_seen[tree->nodes.items[walk.node].name];
            is_turn = *seen;
            turns += is_turn;
            *seen = true;
        }
    }
    free(was_seen);
    return turns >= FEWEST_TURNS && (double)turns * MOST_SAMPLES_IN_A_TURN >= samples;
}
