#include "profile/tree.h"

static uint32_t append_node(struct tree *tree, uint32_t parent, uint32_t name)
{
    array_push(&tree->nodes, (struct tree_node){name, parent});
    array_push(&tree->totals, 0);
    return (uint32_t)tree->nodes.count - 1;
}

void tree_init(struct tree *tree, bool ordered)
{
    *tree = (struct tree){.ordered = ordered};
    append_node(tree, TREE_ROOT, TREE_OWN_TIME);
}

void tree_deinit(struct tree *tree)
{
    interner_deinit(&tree->names);
    array_deinit(&tree->nodes);
    array_deinit(&tree->totals);
    array_deinit(&tree->old_totals);
    table_deinit(&tree->later_children);
    array_deinit(&tree->path);
    free(tree->sorted_names);
}

/* Until tree_finish(), children are in reverse: each new one goes in front. */
static uint32_t add_latest_child(struct tree *tree, uint32_t parent, uint32_t name)
{
    uint32_t latest = tree->nodes.items[parent].first_child;
    if (latest && tree->nodes.items[latest].name == name)
        return latest;
    uint32_t child = append_node(tree, parent, name);
    tree->nodes.items[child].next_sibling = latest;
    tree->nodes.items[parent].first_child = child;
    return child;
}

/* Most nodes have one child or a few, and those never touch the hash table. */
static inline uint32_t find_child(struct tree *tree, uint32_t parent, uint32_t name)
{
    const size_t most_searched = 4;
    uint32_t child = tree->nodes.items[parent].first_child;
    uint32_t last_searched = 0;
    for (size_t searched = 0; child && searched < most_searched; searched++) {
        if (tree->nodes.items[child].name == name)
            return child;
        last_searched = searched + 1 == most_searched ? child : 0;
        child = tree->nodes.items[child].next_sibling;
    }
    if (child)
        child = (uint32_t)table_get(&tree->later_children, table_key_of_pair(parent, name)).number;
    if (child)
        return child;
    /* The new child pushes this one out of reach of the search. */
    if (last_searched)
        table_add(&tree->later_children,
                  table_key_of_pair(parent, tree->nodes.items[last_searched].name),
                  TABLE_NUMBER(last_searched));
    return add_latest_child(tree, parent, name);
}

uint32_t tree_find_or_add(struct tree *tree, uint32_t parent, uint32_t name)
{
    return find_child(tree, parent, name);
}

/* Below a node that has no child there is nothing to search. Fills in `path`, and returns its last.
 */
static uint32_t add_chain(struct tree *tree, uint32_t node, struct stack chain, uint32_t *path)
{
    size_t count = tree->nodes.count + chain.depth;
    struct tree_node *nodes = array_reserve(&tree->nodes, count);
    weight_t *totals = array_reserve(&tree->totals, count);
    for (uint32_t i = 0, child = (uint32_t)tree->nodes.count; i < chain.depth; i++, child++) {
        nodes[node].first_child = child;
        nodes[child] = (struct tree_node){chain.names[i], node};
        totals[child] = 0;
        path[i] = node = child;
    }
    tree->nodes.count = tree->totals.count = count;
    return node;
}

uint32_t tree_add(struct tree *tree, struct stack stack, size_t shared, weight_t weight,
                  weight_t old_weight)
{
    tree->overfull |= tree->nodes.count + stack.depth > TREE_NODE_LIMIT;
    if (tree->overfull)
        return TREE_ROOT;
    uint32_t *path = array_reserve(&tree->path, stack.depth);
    uint32_t node = shared ? path[shared - 1] : TREE_ROOT;
    size_t i = shared;
    for (; i < stack.depth && tree->nodes.items[node].first_child; i++)
        path[i] = node = tree->ordered ? add_latest_child(tree, node, stack.names[i])
                                       : find_child(tree, node, stack.names[i]);
    if (i < stack.depth)
        node = add_chain(tree, node, (struct stack){stack.names + i, stack.depth - i}, path + i);
    if (tree->ordered)
        node = add_latest_child(tree, node, TREE_OWN_TIME);

    tree->totals.items[node] += weight;
    if (old_weight) {
        array_extend_zeroed(&tree->old_totals, (size_t)node + 1);
        tree->old_totals.items[node] += old_weight;
    }
    return node;
}

uint32_t tree_add_gap(struct tree *tree, weight_t old_weight)
{
    uint32_t gap = append_node(tree, TREE_ROOT, TREE_OWN_TIME);
    tree->nodes.items[gap].next_sibling = tree->nodes.items[TREE_ROOT].first_child;
    tree->nodes.items[TREE_ROOT].first_child = gap;
    array_extend_zeroed(&tree->old_totals, (size_t)gap + 1);
    tree->old_totals.items[gap] = old_weight;
    return gap;
}

void tree_replace_nodes(struct tree *tree, struct tree *other)
{
    struct interner names = tree->names;
    tree->names = other->names;
    tree_deinit(tree);
    *tree = *other;
    tree->names = names;
    *other = (struct tree){0};
}

typedef ARRAY(uint64_t) child_keys;

/* They come latest first, and so from sorted input in the reverse of their order. */
static void sort_keys(child_keys *keys)
{
    for (size_t low = 0, high = keys->count; low < high--; low++) {
        uint64_t key = keys->items[low];
        keys->items[low] = keys->items[high];
        keys->items[high] = key;
    }
    const size_t most_for_insertion = 16;
    if (keys->count > most_for_insertion) {
        array_sort(keys, array_compare_keys);
        return;
    }
    for (size_t i = 1; i < keys->count; i++) {
        uint64_t key = keys->items[i];
        size_t at = i;
        for (; at > 0 && keys->items[at - 1] > key; at--)
            keys->items[at] = keys->items[at - 1];
        keys->items[at] = key;
    }
}

static void order_children(struct tree *tree, uint32_t parent, const uint32_t *rank_of_name,
                           child_keys *keys)
{
    struct tree_node *nodes = tree->nodes.items;
    keys->count = 0;
    tree_each_child (child, tree, parent)
        array_push(keys,
                   table_key_of_pair(tree->ordered ? 0 : rank_of_name[nodes[child].name], child));
    sort_keys(keys);

    /* Time after the last child needs no node. */
    if (keys->count && nodes[(uint32_t)array_last(keys)].name == TREE_OWN_TIME) {
        keys->count--;
        tree->has_unlinked_nodes = true;
    }
    uint32_t *link = &nodes[parent].first_child;
    array_each (key, keys) {
        *link = (uint32_t)*key;
        link = &nodes[*link].next_sibling;
    }
    *link = 0;
}

void tree_sum(struct tree *tree)
{
    const struct tree_node *nodes = tree->nodes.items;
    table_deinit(&tree->later_children);
    if (tree->old_totals.count)
        array_extend_zeroed(&tree->old_totals, tree->nodes.count);
    for (size_t node = tree->nodes.count - 1; node != TREE_ROOT; node--) {
        tree->totals.items[nodes[node].parent] += tree->totals.items[node];
        if (tree->old_totals.count)
            tree->old_totals.items[nodes[node].parent] += tree->old_totals.items[node];
    }
}

const uint32_t *tree_sorted_names(struct tree *tree)
{
    if (tree->sorted_name_count != interner_count(&tree->names)) {
        free(tree->sorted_names);
        tree->sorted_names = interner_sorted_ids(&tree->names);
        tree->sorted_name_count = interner_count(&tree->names);
    }
    return tree->sorted_names;
}

void tree_finish(struct tree *tree)
{
    tree_sum(tree);
    const uint32_t *sorted = tree_sorted_names(tree);
    uint32_t *rank_of_name = memory_zeroed(interner_count(&tree->names), sizeof *rank_of_name);
    for (uint32_t rank = 0; rank < interner_count(&tree->names); rank++)
        rank_of_name[sorted[rank]] = rank;

    child_keys keys = {0};
    const struct tree_node *nodes = tree->nodes.items;
    for (uint32_t node = (uint32_t)tree->nodes.count; node-- > 0;) {
        uint32_t child = nodes[node].first_child;
        if (child && (tree->ordered || nodes[child].next_sibling))
            order_children(tree, node, rank_of_name, &keys);
    }
    array_deinit(&keys);
    free(rank_of_name);
}

static int heaviest_first(const void *left, const void *right, void *context)
{
    const weight_t *totals = context;
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return totals[a] != totals[b] ? THREE_WAY(totals[b], totals[a]) : THREE_WAY(a, b);
}

void tree_finish_by_weight(struct tree *tree)
{
    tree_sum(tree);
    tree_nodes children = {0};
    struct tree_node *nodes = tree->nodes.items;
    for (uint32_t parent = 0; parent < tree->nodes.count; parent++) {
        children.count = 0;
        tree_each_child (child, tree, parent)
            array_push(&children, child);
        if (children.count < 2)
            continue;
        qsort_r(children.items, children.count, sizeof(uint32_t), heaviest_first,
                tree->totals.items);
        nodes[parent].first_child = children.items[0];
        for (size_t i = 0; i < children.count; i++)
            nodes[children.items[i]].next_sibling =
                i + 1 < children.count ? children.items[i + 1] : 0;
    }
    array_deinit(&children);
}

void tree_path_to(const struct tree *tree, uint32_t node, tree_nodes *path)
{
    size_t depth = 0;
    for (uint32_t above = node; above != TREE_ROOT; above = tree->nodes.items[above].parent)
        depth++;
    array_reserve(path, depth);
    for (path->count = depth; depth > 0; node = tree->nodes.items[node].parent)
        path->items[--depth] = node;
}

weight_t tree_self(const struct tree *tree, uint32_t node)
{
    weight_t self = tree->totals.items[node];
    tree_each_child (child, tree, node)
        self -= tree->totals.items[child];
    return self;
}

weight_t tree_old_self(const struct tree *tree, uint32_t node)
{
    weight_t self = tree_old_total(tree, node);
    tree_each_child (child, tree, node)
        self -= tree_old_total(tree, child);
    return self;
}
