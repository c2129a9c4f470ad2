#include "report/report.h"

#include "profile/naming.h"
#include "profile/wakers.h"
#include "samples/comments.h"
#include "samples/event_name.h"
#include "samples/srcline.h"

bool sort_order_has(const struct sort_order *order, enum sort_key key)
{
    for (size_t i = 0; i < order->count; i++)
        if (order->keys[i] == key)
            return true;
    return false;
}

/* The text of `given` is the caller's, and may be anything. */
static uint32_t find_element(struct report *report, struct element given)
{
    struct buffer *key = &report->key;
    key->len = 0;
    for (enum sort_key cell = 0; cell < SORT_KEYS; cell++) {
        if (!sort_order_has(&report->order, cell))
            given.cells[cell].len = 0;
        buffer_add_str(key, given.cells[cell]);
        buffer_add_char(key, '\n');
    }
    /* What is hidden gets rows of its own, even where the sort keys do not tell it apart. */
    buffer_add_char(key, (char)report_hides(report, &given));
    size_t cells_len = key->len;
    buffer_add_str(key, given.function);
    buffer_add_char(key, (char)(given.in_kernel | given.inlined << 1));
    uint32_t id = intern(&report->element_keys, buffer_str(key));
    if (id < report->elements.count)
        return id;

    given.cell_set = intern(&report->cell_sets, str_head(buffer_str(key), cells_len));
    for (enum sort_key cell = 0; cell < SORT_KEYS; cell++)
        given.cells[cell] = intern_printable(&report->texts, given.cells[cell]);
    given.function = intern_printable(&report->texts, given.function);
    array_push(&report->elements, given);
    return id;
}

static uint32_t element_of_function(struct report *report, struct element element, struct str name)
{
    SCOPED_BUFFER(symbol);
    buffer_add_text(&symbol, element.in_kernel ? "[k] " : "[.] ");
    size_t mark_len = symbol.len;
    buffer_add_str(&symbol, name);
    buffer_add_text(&symbol, element.inlined ? " (inlined)" : "");
    element.cells[SORT_SYM] = buffer_str(&symbol);
    element.function = str_skip(buffer_str(&symbol), mark_len);
    return find_element(report, element);
}

static void set_srcline(struct report *report, struct element *element, const struct frame *frame)
{
    element->cells[SORT_SRCLINE] = frame->srcline.len ? frame->srcline : STR(SRCLINE_UNKNOWN);
    report->fields |= frame->srcline.len ? FIELD_SRCLINE : 0;
}

static uint32_t element_of_frame(void *context, const struct frame *frame, const struct frame *host)
{
    struct report *report = context;
    SCOPED_BUFFER(address);
    buffer_printf(&address, "0x%016jx", (uintmax_t)frame->address);
    struct element element = {.in_kernel = frame_code_kind(host) == FRAME_KERNEL,
                              .inlined = frame->kind == FRAME_INLINED};
    element.cells[SORT_DSO] = host->object.len ? str_basename(host->object) : STR(NAME_UNKNOWN);
    set_srcline(report, &element, frame);
    return element_of_function(report, element,
                               frame_is_named(frame) ? frame->symbol : buffer_str(&address));
}

static uint32_t element_of_name(void *context, struct str name)
{
    struct report *report = context;
    struct frame frame = naming_parse_frame(name, report->names_have_lines);
    struct element element = {.in_kernel = frame.kind == FRAME_KERNEL};
    if (report->names_have_lines)
        set_srcline(report, &element, &frame);
    return element_of_function(report, element, frame.symbol);
}

static uint32_t element_of_thread(struct report *report, const struct sample *sample)
{
    SCOPED_BUFFER(pid);
    SCOPED_BUFFER(cpu);
    /* perf's "pid" is the thread. */
    if (sort_order_has(&report->order, SORT_PID))
        buffer_printf(&pid, "%7d:%.*s", sample->fields & FIELD_TID ? sample->tid : -1,
                      STR_ARG(sample->comm));
    if (sort_order_has(&report->order, SORT_CPU))
        buffer_printf(&cpu, "%03d", sample->fields & FIELD_CPU ? (int)sample->cpu : -1);
    return find_element(report, (struct element){.cells = {[SORT_COMM] = sample->comm,
                                                           [SORT_PID] = buffer_str(&pid),
                                                           [SORT_CPU] = buffer_str(&cpu)}});
}

static struct stack stack_in_hand(struct report *report)
{
    if (report->stack.count == 1)
        array_push(&report->stack,
                   element_of_function(report, (struct element){0}, STR(NAME_UNKNOWN)));
    return (struct stack){report->stack.items, report->stack.count};
}

/* The section for that event, which is added if it is new. */
static struct section *section_of(struct report *report, struct str event)
{
    uint32_t index = intern(&report->events, event);
    if (index == report->sections.count) {
        struct section section = {.event = intern_printable(&report->texts, event),
                                  .counts_bytes = event_name_counts_bytes(event)};
        array_push(&report->sections, section);
    }
    return &report->sections.items[index];
}

static void add_sample(void *report, const struct sample *sample, struct stack stack)
{
    struct section *section = section_of(report, sample->event);
    stacks_add_sample(&section->stacks, stack, weight_of(sample_weight(sample)));
    section->has_chains |= sample->has_chain;
    /* Without a period, a sample weighs 1. */
    section->counts_bytes &= (sample->fields & FIELD_PERIOD) != 0;
}

static bool take_sample(struct sample_sink *sink, const struct sample *sample, struct error *error)
{
    struct report *report = (struct report *)sink;
    report->fields |= sample->fields & ~(unsigned)FIELDS_OF_FRAME;
    report->stack.count = 0;
    array_push(&report->stack, element_of_thread(report, sample));
    const struct frame_ids ids = {element_of_frame, report};
    const struct frame *host = NULL;
    size_t depth = sample_own_depth(sample);
    report->has_left_out_wakers |= depth < sample->depth;
    for (size_t i = depth; i-- > 0;)
        array_push(&report->stack, frame_id_in_host(&ids, sample->frames[i], &host));
    if (report->no_idle)
        return idle_filter_add(&report->idle, sample, stack_in_hand(report), error);
    add_sample(report, sample, stack_in_hand(report));
    return true;
}

/* The keys cannot change once there are elements. */
static void expect_lines(struct report *report)
{
    struct sort_order *order = &report->order;
    if (report->sorts_by_lines_if_told && !report->elements.count &&
        !sort_order_has(order, SORT_SRCLINE))
        order->keys[order->count++] = SORT_SRCLINE;
}

static void take_comment(struct sample_sink *sink, struct str line)
{
    struct report *report = (struct report *)sink;
    if (report->no_idle)
        idle_filter_take_comment(&report->idle, line);
    if (comments_announce_lines(line))
        expect_lines(report);
}

void report_take_folded(void *context, const struct weighted_stack *weighted)
{
    struct report *report = context;
    report->names_have_lines = weighted->has_lines;
    if (weighted->has_lines)
        expect_lines(report);
    const uint32_t *elements = name_ids_update(&report->folded, element_of_name, report);
    struct sample root = {.comm = interner_text(&report->folded.names, weighted->stack.names[0])};
    report->is_folded = true;
    report->fields |= FIELD_COMM;
    report->stack.count = 0;
    array_push(&report->stack, element_of_thread(report, &root));
    size_t depth = wakers_own_depth(&report->folded.names, weighted->stack);
    report->has_left_out_wakers |= depth < weighted->stack.depth;
    for (size_t i = sort_order_has(&report->order, SORT_COMM); i < depth; i++)
        array_push(&report->stack, elements[weighted->stack.names[i]]);
    struct section *section = section_of(report, STR(""));
    stacks_add_sample(&section->stacks, stack_in_hand(report), weighted->weight);
    section->has_chains = true;
}

void report_init(struct report *report, struct sort_order order)
{
    *report = (struct report){.sink = {.sample = take_sample, .comment = take_comment},
                              .order = order,
                              .idle = {add_sample, report}};
}

void report_deinit(struct report *report)
{
    array_each (section, &report->sections) {
        stacks_deinit(&section->stacks);
        table_deinit(&section->row_ids);
        array_deinit(&section->rows);
    }
    struct interner *interners[] = {&report->events, &report->element_keys, &report->cell_sets,
                                    &report->texts};
    for (size_t i = 0; i < COUNT_OF(interners); i++)
        interner_deinit(interners[i]);
    array_deinit(&report->sections);
    array_deinit(&report->elements);
    idle_filter_clear(&report->idle);
    name_ids_deinit(&report->folded);
    array_deinit(&report->stack);
    buffer_deinit(&report->key);
}

size_t report_leaf_of(const struct report *report, struct stack stack)
{
    size_t leaf = stack.depth - 1;
    while (leaf > 1 && report->elements.items[stack.names[leaf]].inlined &&
           !sort_order_has(&report->order, SORT_SRCLINE))
        leaf--;
    return leaf;
}

static uint64_t row_key(const struct report *report, struct stack stack, size_t index)
{
    return table_key_of_pair(stack.names[0], report->elements.items[stack.names[index]].cell_set);
}

uint32_t section_row_of(const struct section *section, const struct report *report,
                        struct stack stack, size_t index)
{
    return (uint32_t)table_get(&section->row_ids, row_key(report, stack, index)).number - 1;
}

static struct row *find_row(struct section *section, const struct report *report,
                            struct stack stack, size_t index)
{
    uint32_t id = section_row_of(section, report, stack, index);
    if (id < section->rows.count)
        return &section->rows.items[id];
    array_push(&section->rows, (struct row){.thread = stack.names[0], .frame = stack.names[index]});
    table_add(&section->row_ids, row_key(report, stack, index), TABLE_NUMBER(section->rows.count));
    return &array_last(&section->rows);
}

void section_tally(struct section *section, const struct report *report)
{
    array_each (row, &section->rows)
        row->last_stack = 0;
    for (uint32_t id = 0; id < stacks_count(&section->stacks); id++) {
        struct stack stack = stacks_get(&section->stacks, id);
        double weight = weight_value(section->stacks.weights.items[id]);
        for (size_t i = 1; i < stack.depth; i++) {
            struct row *row = find_row(section, report, stack, i);
            row->total += row->last_stack == id + 1 ? 0 : weight;
            row->last_stack = id + 1;
            if (!row->depth || i < row->depth)
                row->depth = (uint32_t)i;
        }
        struct row *leaf = find_row(section, report, stack, report_leaf_of(report, stack));
        leaf->self += weight;
        leaf->samples += section->stacks.samples.items[id];
        section->total += weight;
        section->samples += section->stacks.samples.items[id];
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
