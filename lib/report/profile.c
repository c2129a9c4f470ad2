#include "report/profile.h"

#include "profile/naming.h"

bool sort_order_has(const struct sort_order *order, enum sort_key key)
{
    for (size_t i = 0; i < order->count; i++)
        if (order->keys[i] == key)
            return true;
    return false;
}

/* The text of `given` is the caller's, and may be anything. */
static uint32_t find_place(struct profile *profile, struct place given)
{
    struct buffer *key = &profile->key;
    key->len = 0;
    for (enum sort_key cell = 0; cell < SORT_KEYS; cell++) {
        if (!sort_order_has(&profile->order, cell))
            given.cells[cell].len = 0;
        buffer_add_str(key, given.cells[cell]);
        buffer_add_char(key, '\n');
    }
    /* What is hidden gets rows of its own, even where the sort keys do not tell it apart. */
    buffer_add_char(key, (char)profile_hides(profile, &given));
    size_t cells_len = key->len;
    buffer_add_str(key, given.function);
    buffer_add_char(key, (char)(given.in_kernel | given.inlined << 1));
    uint32_t id = intern(&profile->place_keys, buffer_str(key));
    if (id < profile->places.count)
        return id;

    given.row_part = intern(&profile->row_parts, str_head(buffer_str(key), cells_len));
    for (enum sort_key cell = 0; cell < SORT_KEYS; cell++)
        given.cells[cell] = intern_printable(&profile->texts, given.cells[cell]);
    given.function = intern_printable(&profile->texts, given.function);
    array_push(&profile->places, given);
    return id;
}

static uint32_t place_of_function(struct profile *profile, struct place place, struct str name)
{
    SCOPED_BUFFER(symbol);
    buffer_add_text(&symbol, place.in_kernel ? "[k] " : "[.] ");
    size_t mark_len = symbol.len;
    buffer_add_str(&symbol, name);
    buffer_add_text(&symbol, place.inlined ? " (inlined)" : "");
    place.cells[SORT_SYM] = buffer_str(&symbol);
    place.function = str_skip(buffer_str(&symbol), mark_len);
    return find_place(profile, place);
}

static uint32_t place_of_frame(struct profile *profile, const struct frame *frame,
                               const struct frame *host)
{
    SCOPED_BUFFER(address);
    buffer_printf(&address, "0x%016jx", (uintmax_t)frame->address);
    struct place place = {.in_kernel = frame_code_kind(host) == FRAME_KERNEL,
                          .inlined = frame->kind == FRAME_INLINED};
    place.cells[SORT_DSO] = host->object.len ? str_basename(host->object) : STR(NAME_UNKNOWN);
    place.cells[SORT_SRCLINE] = frame->srcline.len ? frame->srcline : STR("??:0");
    profile->fields |= frame->srcline.len ? FIELD_SRCLINE : 0;
    return place_of_function(profile, place,
                             frame_is_named(frame) ? frame->symbol : buffer_str(&address));
}

static uint32_t place_of_task(struct profile *profile, const struct sample *sample)
{
    SCOPED_BUFFER(pid);
    SCOPED_BUFFER(cpu);
    /* perf's "pid" is the thread. */
    if (sort_order_has(&profile->order, SORT_PID))
        buffer_printf(&pid, "%7d:%.*s", sample->fields & FIELD_TID ? sample->tid : -1,
                      STR_ARG(sample->comm));
    if (sort_order_has(&profile->order, SORT_CPU))
        buffer_printf(&cpu, "%03d", sample->fields & FIELD_CPU ? (int)sample->cpu : -1);
    return find_place(profile, (struct place){.cells = {[SORT_COMM] = sample->comm,
                                                        [SORT_PID] = buffer_str(&pid),
                                                        [SORT_CPU] = buffer_str(&cpu)}});
}

/* The stack is in `scratch`. */
static void add_stack(struct profile *profile, struct str event, bool has_chain, weight_t weight)
{
    if (profile->scratch.count == 1)
        array_push(&profile->scratch,
                   place_of_function(profile, (struct place){0}, STR(NAME_UNKNOWN)));
    uint32_t index = intern(&profile->events, event);
    if (index == profile->sections.count)
        array_push(&profile->sections,
                   (struct section){.event = intern_printable(&profile->texts, event)});
    struct section *section = &profile->sections.items[index];
    uint32_t id = stacks_add(
        &section->stacks, (struct stack){profile->scratch.items, profile->scratch.count}, weight);
    array_extend_zeroed(&section->samples_of_stack, (size_t)id + 1);
    section->samples_of_stack.items[id]++;
    section->has_chains |= has_chain;
}

static bool take_sample(struct sample_sink *sink, const struct sample *sample, struct error *error)
{
    struct profile *profile = (struct profile *)sink;
    (void)error;
    profile->fields |= sample->fields & ~(unsigned)FIELDS_OF_FRAME;
    profile->scratch.count = 0;
    array_push(&profile->scratch, place_of_task(profile, sample));
    const struct frame *host = NULL;
    for (size_t i = sample->depth; i-- > 0;) {
        struct frame *frame = sample->frames[i];
        host = frame->kind == FRAME_INLINED && host ? host : frame;
        /* Two objects can have the same inlined call at the same offset. */
        uint32_t host_place = host == frame ? 0 : host->memo.ids[0];
        if (!frame->memo.ids[0] || frame->memo.ids[1] != host_place) {
            frame->memo.ids[0] = place_of_frame(profile, frame, host) + 1;
            frame->memo.ids[1] = host_place;
        }
        array_push(&profile->scratch, frame->memo.ids[0] - 1);
    }
    add_stack(profile, sample->event, sample->has_chain, weight_of(sample_weight(sample)));
    return true;
}

void profile_take_folded(void *context, const struct weighted_stack *weighted)
{
    struct profile *profile = context;
    for (uint32_t id = (uint32_t)profile->place_of_name.count;
         id < interner_count(&profile->folded_names); id++) {
        struct str name = interner_text(&profile->folded_names, id);
        struct place place = {.in_kernel = naming_drop_mark(&name) == 'k'};
        array_push(&profile->place_of_name, place_of_function(profile, place, name));
    }
    struct sample root = {.comm = interner_text(&profile->folded_names, weighted->stack.names[0])};
    profile->is_folded = true;
    profile->fields |= FIELD_COMM;
    profile->scratch.count = 0;
    array_push(&profile->scratch, place_of_task(profile, &root));
    for (size_t i = sort_order_has(&profile->order, SORT_COMM); i < weighted->stack.depth; i++)
        array_push(&profile->scratch, profile->place_of_name.items[weighted->stack.names[i]]);
    add_stack(profile, STR(""), true, weighted->weight);
}

void profile_init(struct profile *profile, struct sort_order order)
{
    *profile = (struct profile){.sink.sample = take_sample, .order = order};
}

void profile_deinit(struct profile *profile)
{
    array_each (section, &profile->sections) {
        section_forget_stacks(section);
        table_deinit(&section->row_ids);
        array_deinit(&section->rows);
    }
    struct interner *interners[] = {&profile->events, &profile->place_keys, &profile->row_parts,
                                    &profile->texts, &profile->folded_names};
    for (size_t i = 0; i < COUNT_OF(interners); i++)
        interner_deinit(interners[i]);
    array_deinit(&profile->sections);
    array_deinit(&profile->places);
    array_deinit(&profile->place_of_name);
    array_deinit(&profile->scratch);
    buffer_deinit(&profile->key);
}

size_t profile_leaf_of(const struct profile *profile, struct stack stack)
{
    size_t leaf = stack.depth - 1;
    while (leaf > 1 && profile->places.items[stack.names[leaf]].inlined &&
           !sort_order_has(&profile->order, SORT_SRCLINE))
        leaf--;
    return leaf;
}

static uint64_t row_key(const struct profile *profile, struct stack stack, size_t index)
{
    return table_key_of_pair(stack.names[0], profile->places.items[stack.names[index]].row_part);
}

uint32_t section_row_of(const struct section *section, const struct profile *profile,
                        struct stack stack, size_t index)
{
    return (uint32_t)table_get(&section->row_ids, row_key(profile, stack, index)).number - 1;
}

static struct row *find_row(struct section *section, const struct profile *profile,
                            struct stack stack, size_t index)
{
    uint32_t id = section_row_of(section, profile, stack, index);
    if (id < section->rows.count)
        return &section->rows.items[id];
    array_push(&section->rows, (struct row){.task = stack.names[0], .frame = stack.names[index]});
    table_add(&section->row_ids, row_key(profile, stack, index), TABLE_NUMBER(section->rows.count));
    return &array_last(&section->rows);
}

void section_tally(struct section *section, const struct profile *profile)
{
    array_each (row, &section->rows)
        row->last_stack = 0;
    for (uint32_t id = 0; id < stacks_count(&section->stacks); id++) {
        struct stack stack = stacks_get(&section->stacks, id);
        double weight = weight_value(section->stacks.weights.items[id]);
        for (size_t i = 1; i < stack.depth; i++) {
            struct row *row = find_row(section, profile, stack, i);
            row->total += row->last_stack == id + 1 ? 0 : weight;
            row->last_stack = id + 1;
            if (!row->depth || i < row->depth)
                row->depth = (uint32_t)i;
        }
        struct row *leaf = find_row(section, profile, stack, profile_leaf_of(profile, stack));
        leaf->self += weight;
        leaf->samples += section->samples_of_stack.items[id];
        section->total += weight;
        section->samples += section->samples_of_stack.items[id];
    }
}

void section_fade(struct section *section, double kept)
{
    section->total *= kept;
    array_each (row, &section->rows) {
        row->total *= kept;
        row->self *= kept;
    }
}

void section_forget_stacks(struct section *section)
{
    stacks_deinit(&section->stacks);
    array_deinit(&section->samples_of_stack);
}
