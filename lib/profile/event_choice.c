#include "profile/event_choice.h"

#include "base/text.h"

#include <inttypes.h>

enum {
    MOST_NAMED = 8
};

static enum event_verdict judge_new_event(struct event_choice *choice, struct str event)
{
    enum event_match match =
        choice->wanted ? event_name_match(event, str_from(choice->wanted)) : EVENT_MATCH_EXACT;
    SCOPED_BUFFER(unified);
    event_name_add_unified(&unified, event);
    if (match <= choice->match) {
        bool same = match && str_equal(buffer_str(&unified), buffer_str(&choice->name));
        return same ? EVENT_CHOSEN : EVENT_LEFT_OUT;
    }
    bool replaces = choice->match != EVENT_MATCH_NONE;
    choice->match = match;
    choice->name.len = 0;
    buffer_add_str(&choice->name, buffer_str(&unified));
    array_each (tally, &choice->tallies)
        tally->chosen = false;
    return replaces ? EVENT_CHOSEN_INSTEAD : EVENT_CHOSEN;
}

static enum event_verdict count(struct event_choice *choice, struct str event, uint64_t samples)
{
    if (!choice->tallies.count || !str_equal(event, interner_text(&choice->seen, choice->latest)))
        choice->latest = intern(&choice->seen, event);
    if (choice->latest == choice->tallies.count) {
        enum event_verdict verdict = judge_new_event(choice, event);
        array_push(&choice->tallies, (struct event_tally){samples, verdict != EVENT_LEFT_OUT});
        return verdict;
    }
    struct event_tally *tally = &choice->tallies.items[choice->latest];
    tally->samples += samples;
    return tally->chosen ? EVENT_CHOSEN : EVENT_LEFT_OUT;
}

enum event_verdict event_choice_judge(struct event_choice *choice, struct str event)
{
    return count(choice, event, 1);
}

void event_choice_init_copy(struct event_choice *copy, const struct event_choice *choice)
{
    *copy = (struct event_choice){.wanted = choice->wanted, .match = choice->match};
    buffer_add_str(&copy->name, buffer_str(&choice->name));
}

void event_choice_add_tallies(struct event_choice *choice, const struct event_choice *copy)
{
    for (uint32_t id = 0; id < copy->tallies.count; id++)
        count(choice, interner_text(&copy->seen, id), copy->tallies.items[id].samples);
}

static void list_left_out(struct buffer *out, const struct event_choice *choice)
{
    uint32_t *ids = interner_sorted_ids(&choice->seen);
    size_t listed = 0;
    for (size_t i = 0; i < choice->tallies.count; i++) {
        const struct event_tally *tally = &choice->tallies.items[ids[i]];
        struct str name = interner_text(&choice->seen, ids[i]);
        if (tally->chosen || ++listed > MOST_NAMED)
            continue;
        buffer_printf(out, "%s%s (%" PRIu64 " sample%s)", out->len ? ", " : "",
                      name.len ? name.ptr : "an unnamed event", tally->samples,
                      text_plural(tally->samples));
    }
    if (listed > MOST_NAMED)
        buffer_printf(out, " and %zu more", listed - MOST_NAMED);
    free(ids);
}

bool event_choice_report(const struct event_choice *choice, const char *option,
                         const struct notices *notices, struct error *error)
{
    SCOPED_BUFFER(others);
    list_left_out(&others, choice);
    if (choice->match == EVENT_MATCH_NONE)
        return fail(error, "no samples of event '%s'; the input has %s", choice->wanted,
                    buffer_cstr(&others));
    if (others.len)
        notice(notices, "kept event %.*s and left out %s; pick another with %s",
               STR_ARG(buffer_str(&choice->name)), buffer_cstr(&others), option);
    return true;
}

void event_choice_deinit(struct event_choice *choice)
{
    buffer_deinit(&choice->name);
    interner_deinit(&choice->seen);
    array_deinit(&choice->tallies);
}
