#include "profile/stack_namer.h"

#include "profile/frame_ids.h"
#include "profile/symbol_text.h"
#include "profile/wakers.h"

/* A frame's id is that of its name; or, with this bit, of its several names in `inlinings`. */
#define SEVERAL_NAMES (UINT32_C(1) << 31)

static struct frame frame_of(const struct stack_namer *namer, uint32_t name)
{
    return naming_parse_frame(interner_text(namer->texts, name), true);
}

static bool is_same_function(const struct stack_namer *namer, uint32_t a, uint32_t b)
{
    if (a == b || !namer->names_have_paths)
        return a == b;
    struct frame first = frame_of(namer, a), second = frame_of(namer, b);
    return first.kind == second.kind && str_equal(first.symbol, second.symbol);
}

static bool is_skip_after(const struct stack_namer *namer, uint32_t name)
{
    struct str text =
        namer->names_have_paths ? frame_of(namer, name).symbol : interner_text(namer->texts, name);
    for (size_t i = 0; i < namer->options->skip_after_count; i++)
        if (naming_is_function(text, str_from(namer->options->skip_after[i])))
            return true;
    return false;
}

/*
 * Applies --skip-after and --recursion to the names in hand from `root` on. With `has_thread` the
 * first of those is the name of a thread, not of a function.
 */
static void shorten_names(struct stack_namer *namer, size_t root, bool has_thread)
{
    const struct fold_options *options = namer->options;
    uint32_t *names = namer->names.items;
    size_t end = namer->names.count;
    if (root == end || !(options->skip_after_count || options->no_recursion))
        return;
    size_t first = options->skip_after_count ? end - 1 : root;
    while (first > root && !is_skip_after(namer, names[first]))
        first--;

    size_t kept = root;
    for (size_t i = first; i < end; i++) {
        /* Of a function's calls to itself the innermost stays, for its line. */
        if (options->no_recursion && i > first && !(has_thread && i == root + 1) &&
            is_same_function(namer, names[i], names[kept - 1]))
            kept--;
        names[kept++] = names[i];
    }
    namer->names.count = kept;
}

/* A line that holds only a weight would be skipped by the next reader. */
static void finish_own_names(struct stack_namer *namer, bool has_thread)
{
    shorten_names(namer, 0, has_thread);
    if (namer->names.count == 1 &&
        !str_trim(interner_text(namer->texts, namer->names.items[0])).len)
        namer->names.count = 0;
    if (!namer->names.count)
        array_push(&namer->names, intern(namer->texts, STR(NAME_UNKNOWN)));
}

static uint32_t marked_as_waker(struct stack_namer *namer, uint32_t name)
{
    array_extend_zeroed(&namer->marked, (size_t)name + 1);
    if (!namer->marked.items[name])
        namer->marked.items[name] = wakers_mark(namer->texts, name) + 1;
    return namer->marked.items[name] - 1;
}

/* Returns where the waker's names will start. They are pushed as any others, root first. */
static size_t begin_waker_names(struct stack_namer *namer)
{
    namer->has_wakers = true;
    array_push(&namer->names, intern(namer->texts, STR(WAKER_SEPARATOR)));
    return namer->names.count;
}

static void finish_waker_names(struct stack_namer *namer, size_t root, bool has_thread)
{
    shorten_names(namer, root, has_thread);
    uint32_t *names = namer->names.items;
    for (size_t low = root, high = namer->names.count; low < high--; low++) {
        uint32_t outer = marked_as_waker(namer, names[low]);
        names[low] = marked_as_waker(namer, names[high]);
        names[high] = outer;
    }
}

/* Even with --no-comm, it stays if nothing else is known of the waker. */
static bool keeps_waker_thread(const struct stack_namer *namer, size_t frames)
{
    return !namer->options->no_comm || !frames;
}

static struct stack stack_in_hand(const struct stack_namer *namer)
{
    return (struct stack){namer->names.items, namer->names.count};
}

static uint32_t rename_folded(struct stack_namer *namer, uint32_t name, bool is_root)
{
    const struct naming *naming = &namer->options->naming;
    if (!naming->merge_threads && !naming->no_templates)
        return name;
    struct str text = interner_text(namer->texts, name);
    namer->name.len = 0;
    if (is_root && naming->merge_threads)
        naming_add_without_thread_number(&namer->name, text);
    else if (naming->no_templates && str_find_char(text, '<'))
        symbol_add_without_templates(&namer->name, text);
    else
        return name;
    return intern(namer->texts, buffer_str(&namer->name));
}

static void push_folded_waker(struct stack_namer *namer, struct stack waker)
{
    size_t root = begin_waker_names(namer);
    size_t frames = waker.depth - 1;
    if (keeps_waker_thread(namer, frames)) {
        struct str thread = interner_text(namer->texts, waker.names[frames]);
        naming_drop_mark(&thread);
        array_push(&namer->names, rename_folded(namer, intern(namer->texts, thread), true));
    }
    for (size_t i = frames; i-- > 0;)
        array_push(&namer->names, rename_folded(namer, waker.names[i], false));
    finish_waker_names(namer, root, false);
}

struct stack stack_namer_take_folded(struct stack_namer *namer,
                                     const struct weighted_stack *weighted)
{
    struct stack stack = weighted->stack;
    size_t own = wakers_own_depth(namer->texts, stack);
    namer->names_have_paths = weighted->has_lines;
    namer->names.count = 0;
    for (size_t i = namer->options->no_comm; i < own; i++)
        array_push(&namer->names, rename_folded(namer, stack.names[i], i == 0));
    finish_own_names(namer, false);
    if (own < stack.depth)
        push_folded_waker(namer, (struct stack){stack.names + own + 1, stack.depth - own - 1});
    return stack_in_hand(namer);
}

/* What the user asked for, of this command or of the one that made the samples. */
static struct naming naming_of(const struct stack_namer *namer)
{
    struct naming naming = namer->options->naming;
    naming.signatures |= namer->info->signatures;
    naming.paths = namer->info->lines;
    return naming;
}

static uint32_t name_frame(struct stack_namer *namer, const struct frame *frame, bool in_java)
{
    struct naming naming = naming_of(namer);
    namer->has_srcline |= frame->srcline.len > 0;
    namer->name.len = 0;
    naming_add_frame(&namer->name, &naming, frame, in_java);

    struct str text = buffer_str(&namer->name);
    if (!str_find_char(text, ';'))
        return intern(namer->texts, text);
    SCOPED_BUFFER(ids);
    while (text.len)
        buffer_add_u32(&ids, intern(namer->texts, str_take_until(&text, ';')));
    return intern(&namer->inlinings, buffer_str(&ids)) | SEVERAL_NAMES;
}

static uint32_t identify_frame(void *namer, const struct frame *frame, const struct frame *host)
{
    (void)host;
    return name_frame(namer, frame, false);
}

static uint32_t identify_java_frame(void *namer, const struct frame *frame,
                                    const struct frame *host)
{
    (void)host;
    return name_frame(namer, frame, true);
}

static void push_frames(struct stack_namer *namer, struct str comm, struct frame *const *frames,
                        size_t depth)
{
    /* A frame may have another name in Java's threads, so it has an id for those and one for
     * others. */
    bool in_java = str_starts(comm, STR("java"));
    const struct frame_ids frame_ids = {in_java ? identify_java_frame : identify_frame, namer,
                                        .slot = in_java};
    uint32_t *next = array_reserve(&namer->names, namer->names.count + depth);
    next += namer->names.count;
    for (size_t i = depth; i-- > 0;) {
        uint32_t id = frame_id(&frame_ids, frames[i]);
        if (!(id & SEVERAL_NAMES)) {
            *next++ = id;
            continue;
        }
        struct str ids = interner_text(&namer->inlinings, id & ~SEVERAL_NAMES);
        size_t used = (size_t)(next - namer->names.items);
        next = array_reserve(&namer->names, used + ids.len / sizeof *next + i);
        next = mempcpy(next + used, ids.ptr, ids.len);
    }
    namer->names.count = (size_t)(next - namer->names.items);
}

/* `frames` starts with the FRAME_WAKER. */
static void push_waker(struct stack_namer *namer, struct frame *const *frames, size_t count)
{
    size_t root = begin_waker_names(namer);
    bool has_thread = keeps_waker_thread(namer, count - 1);
    if (has_thread) {
        struct naming naming = naming_of(namer);
        namer->name.len = 0;
        naming_add_waker(&namer->name, &naming, frames[0]);
        array_push(&namer->names, intern(namer->texts, buffer_str(&namer->name)));
    }
    push_frames(namer, frames[0]->symbol, frames + 1, count - 1);
    finish_waker_names(namer, root, has_thread);
}

struct stack stack_namer_take_sample(struct stack_namer *namer, const struct sample *sample)
{
    struct naming naming = naming_of(namer);
    namer->names_have_paths = naming.paths;
    namer->names.count = namer->name.len = 0;
    if (!namer->options->no_comm)
        naming_add_thread(&namer->name, &naming, sample);
    bool has_thread = namer->name.len > 0;
    if (has_thread)
        array_push(&namer->names, intern(namer->texts, buffer_str(&namer->name)));
    size_t own = sample_own_depth(sample);
    push_frames(namer, sample->comm, sample->frames, own);
    finish_own_names(namer, has_thread);
    if (own < sample->depth)
        push_waker(namer, sample->frames + own, sample->depth - own);
    return stack_in_hand(namer);
}

void stack_namer_deinit(struct stack_namer *namer)
{
    interner_deinit(&namer->inlinings);
    buffer_deinit(&namer->name);
    array_deinit(&namer->names);
    array_deinit(&namer->marked);
}
