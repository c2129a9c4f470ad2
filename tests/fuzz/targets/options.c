/*
 * The arguments that have a syntax: events, fields, CPU lists and time spans. No event is opened.
 */
#include "../fuzz.h"

#include "pmu/event_syntax.h"
#include "samples/printer.h"
#include "samples/selection.h"

#include <unistd.h>

enum {
    NOBODY = 65534,
    RARELY = 128
};

/* For root, every misspelt event costs a look at all the tracepoints. */
static void parse_events(struct str argument, bool as_nobody)
{
    struct error error = {0};
    struct event_list events = {0};
    uid_t user = geteuid();
    if (user == 0 && as_nobody)
        CHECK(seteuid(NOBODY) == 0);
    if (event_syntax_parse(&events, argument, &error))
        CHECK(events.events.count);
    else
        CHECK(*error.message);
    CHECK(seteuid(user) == 0);
    event_list_deinit(&events);
}

static void fuzz(struct str bytes, uint64_t *choices)
{
    struct str argument = str_take_until(&bytes, '\0');
    parse_events(argument, choose_below(choices, RARELY));

    struct error error;
    struct sample_style style = {0};
    (void)!sample_style_parse_fields(&style, argument, &error);

    struct selection selection = {0};
    selection_add_names(&selection.events, argument, choose(choices));
    struct extent extent = {true, NS_PER_S, NS_PER_DAY, 20000 * NS_PER_DAY, 20001 * NS_PER_DAY};
    if (time_windows_parse(&selection.times, argument))
        (void)!time_windows_settle(&selection.times, &extent, &error);
    (void)!ranges_parse(&selection.cpus, argument);
    selection_deinit(&selection);
}
