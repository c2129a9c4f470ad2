#include "gate/markdown.h"

#include "base/text.h"
#include "gate/call_gains.h"
#include "gate/wording.h"

#include <ctype.h>
#include <math.h>

/* A comment on a pull request has a limit of 65,536 characters. */
#define MOST_ROWS 10
#define WIDEST_NAME 200

/* As code, where nothing is a tag, a link or a mention. In a table, a bar ends the cell even there.
 */
static void add_name(struct buffer *out, struct str name)
{
    SCOPED_BUFFER(printable);
    text_add_printable(&printable, name);
    struct str text = text_fit(buffer_str(&printable), WIDEST_NAME);
    size_t fence = 1;
    for (size_t i = 0, run = 0; i < text.len; i++) {
        run = text.ptr[i] == '`' ? run + 1 : 0;
        fence = run >= fence ? run + 1 : fence;
    }
    const char *padding = fence > 1 || !text.len ? " " : "";
    buffer_fill(out, '`', fence);
    buffer_add_text(out, padding);
    for (size_t i = 0; i < text.len; i++) {
        if (str_starts(str_skip(text, i), STR("\\|")))
            text_add_escape(out, '\\');
        else if (text.ptr[i] == '|')
            buffer_add_text(out, "\\|");
        else
            buffer_add_char(out, text.ptr[i]);
    }
    buffer_add_text(out, text.len < printable.len ? "..." : "");
    buffer_add_text(out, padding);
    buffer_fill(out, '`', fence);
}

static void add_paragraph(struct buffer *out, struct buffer *sentence)
{
    char *text = buffer_cstr(sentence);
    buffer_printf(out, "%c%s.\n\n", toupper((unsigned char)text[0]), text + 1);
    sentence->len = 0;
}

static void add_verdicts(struct buffer *out, const struct comparison *comparison,
                         const struct slowdown *slowdown, const growths *shares, double points)
{
    bool failed = (slowdown && slowdown->verdict == VERDICT_SLOWER) || (shares && shares->count);
    bool is_in_doubt = slowdown && slowdown->verdict == VERDICT_CANNOT_TELL;
    buffer_printf(out, "### Profile comparison%s\n\n",
                  failed               ? ": failed"
                  : is_in_doubt        ? ": cannot tell"
                  : slowdown || shares ? ": passed"
                                       : "");
    SCOPED_BUFFER(sentence);
    if (slowdown) {
        wording_add_verdict(&sentence, comparison, slowdown);
        add_paragraph(out, &sentence);
    }
    if (is_in_doubt) {
        wording_add_advice(&sentence, slowdown);
        add_paragraph(out, &sentence);
    }
    if (shares && shares->count)
        buffer_printf(out, "The share of %zu function%s grew by more than %g points.\n\n",
                      shares->count, text_plural(shares->count), points);
    else if (shares)
        buffer_printf(out, "No function's share grew by more than %g points and noise.\n\n",
                      points);
}

struct table_of_changes {
    struct buffer *out;
    const struct comparison *comparison;
    double old_total;
};

static void add_row(const struct table_of_changes *table, const struct change *change,
                    const char *part)
{
    struct buffer *out = table->out;
    buffer_add_text(out, "| ");
    if (*part)
        add_name(out, change->function);
    else
        buffer_add_text(out, "**Total**");
    if (change->caller.len) {
        buffer_add_text(out, ", called from ");
        add_name(out, change->caller);
    }
    buffer_printf(out, " | %s | ", part);
    for (enum side side = 0; side < SIDES; side++) {
        wording_add_weight(out, table->comparison, change->weights[side]);
        buffer_add_text(out, " | ");
    }
    double gain = change_gain(change);
    buffer_add_char(out, gain < 0 ? '-' : '+');
    wording_add_weight(out, table->comparison, fabs(gain));
    buffer_add_text(out, " | ");
    if (table->old_total > 0)
        buffer_printf(out, "%+.1f%%", 100 * gain / table->old_total);
    buffer_add_text(out, " |\n");
}

static int by_size(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    int order = THREE_WAY(fabs(change_gain(b)), fabs(change_gain(a)));
    return order ? order : str_compare(a->function, b->function);
}

/* By each function's own weight, or else every caller of a changed function would be listed. */
static void add_largest_changes(const struct table_of_changes *table,
                                const struct slowdown *slowdown)
{
    const struct comparison *comparison = table->comparison;
    const struct stacks *stacks = &comparison->stacks;
    ARRAY(struct change) changes = {0};
    for (uint32_t name = 0; name < interner_count(&stacks->names); name++)
        array_push(&changes, (struct change){interner_text(&stacks->names, name)});
    array_each (run, &comparison->runs) {
        const struct comparison_run *outlier = slowdown ? slowdown->outliers[run->side] : NULL;
        double runs = (double)(comparison->run_counts[run->side] - (outlier ? 1 : 0));
        array_each (entry, &run->stacks) {
            struct stack stack = call_gains_own_frames(stacks, entry->id);
            if (run != outlier && stack.depth && changes.count)
                changes.items[stack.names[stack.depth - 1]].weights[run->side] +=
                    weight_value(entry->weight) / runs;
        }
    }
    array_sort(&changes, by_size);
    /* Less would be shown as 0.0%. */
    const double least_share = 0.0005;
    for (size_t i = 0; i < changes.count && i < MOST_ROWS; i++)
        if (fabs(change_gain(&changes.items[i])) > least_share * table->old_total)
            add_row(table, &changes.items[i], "self");
    array_deinit(&changes);
}

static void add_changes(struct buffer *out, const struct comparison *comparison,
                        const struct slowdown *slowdown)
{
    struct change total = {.weights = {weight_value(comparison->totals.of[SIDE_OLD]),
                                       weight_value(comparison->totals.of[SIDE_NEW])}};
    if (slowdown)
        total = slowdown->total;
    const struct table_of_changes table = {out, comparison, total.weights[SIDE_OLD]};
    buffer_add_text(out, "| Function | Weight | Old | New | Change | Of the old total |\n"
                         "|---|---|--:|--:|--:|--:|\n");
    add_row(&table, &total, "");
    for (size_t i = 0; slowdown && i < slowdown->causes.count && i < MOST_ROWS; i++)
        add_row(&table, &slowdown->causes.items[i], "with callees: **slower**");
    if (slowdown && slowdown->doubt.change.function.len)
        add_row(&table, &slowdown->doubt.change, "with callees: in doubt");
    add_largest_changes(&table, slowdown);
    buffer_add_char(out, '\n');
}

static void add_shares(struct buffer *out, const growths *shares)
{
    buffer_add_text(out, "| Function | Weight | Old share | New share | Points |\n"
                         "|---|---|--:|--:|--:|\n");
    for (size_t i = 0; i < shares->count && i < MOST_ROWS; i++) {
        const double *of = shares->items[i].shares;
        buffer_add_text(out, "| ");
        add_name(out, shares->items[i].function);
        buffer_printf(out, " | %s | %.2f%% | %.2f%% | %+.2f |\n",
                      shares->items[i].is_self ? "self" : "with callees", of[SIDE_OLD],
                      of[SIDE_NEW], of[SIDE_NEW] - of[SIDE_OLD]);
    }
    buffer_add_char(out, '\n');
}

static void add_runs(struct buffer *out, const struct comparison *comparison,
                     const struct slowdown *slowdown)
{
    const size_t *counts = comparison->run_counts;
    if (comparison->runs.count == SIDES) {
        buffer_add_text(out, "One run a side, so the spread between runs is not allowed for.\n");
        return;
    }
    buffer_printf(out, "Means of %zu old and %zu new run%s.", counts[SIDE_OLD], counts[SIDE_NEW],
                  text_plural(counts[SIDE_NEW]));
    for (enum side side = 0; slowdown && side < SIDES; side++)
        if (slowdown->outliers[side])
            buffer_printf(out, " One %s run was far from the others, and is left out.",
                          side == SIDE_OLD ? "old" : "new");
    buffer_add_char(out, '\n');
}

void markdown_print(struct buffer *out, const struct comparison *comparison,
                    const struct slowdown *slowdown, const growths *shares, double points)
{
    add_verdicts(out, comparison, slowdown, shares, points);
    if (shares && shares->count)
        add_shares(out, shares);
    add_changes(out, comparison, slowdown);
    add_runs(out, comparison, slowdown);
}
