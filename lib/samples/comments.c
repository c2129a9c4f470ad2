#include "samples/comments.h"

#include "base/date.h"
#include "base/text.h"
#include "samples/event_name.h"

#include <inttypes.h>
#include <sys/param.h>

#define FORMAT_NAME "pflame-samples"
#define OBJECT_START "# object : build id = "
#define OBJECT_PATH ", path = "
#define CLOCK_START "# clock : "
#define DURATION_START "# duration : "
#define TOTALS_START "# totals : "

void stream_info_deinit(struct stream_info *info)
{
    array_deinit(&info->events);
    arena_deinit(&info->strings);
}

static void print_item(struct buffer *out, const char *key, const char *value)
{
    if (!value || !*value)
        return;
    buffer_printf(out, "# %s : ", key);
    text_add_printable(out, str_from(value));
    buffer_add_char(out, '\n');
}

static void print_event(struct buffer *out, const struct stream_event *event)
{
    SCOPED_BUFFER(value);
    buffer_printf(&value, "name = %s, unit = %s", event->name,
                  event_name_unit(str_from(event->name)));
    if (event->frequency)
        buffer_printf(&value, ", frequency = %" PRIu64, event->frequency);
    if (event->period)
        buffer_printf(&value, ", period = %" PRIu64, event->period);
    print_item(out, "event", buffer_cstr(&value));
}

void comments_print_clock(struct buffer *out, struct clock_reference clock)
{
    if (!clock.wall_ns) {
        buffer_add_text(out, CLOCK_START "unknown\n");
        return;
    }
    buffer_add_text(out, CLOCK_START "time = ");
    buffer_add_seconds(out, clock.time_ns);
    buffer_add_text(out, ", date = ");
    date_print_utc(out, clock.wall_ns);
    buffer_add_char(out, '\n');
}

void comments_print_opening(struct buffer *out, const struct stream_info *info)
{
    buffer_add_text(out, COMMENT_RULE "\n");
    print_item(out, "producer", info->producer);
    print_item(out, "format", FORMAT_NAME " 1");
    print_item(out, "command", info->command);
    print_item(out, "hostname", info->hostname);
    print_item(out, "os release", info->os_release);
    print_item(out, "arch", info->arch);
    if (info->clock.wall_ns)
        comments_print_clock(out, info->clock);
    print_item(out, "names", info->signatures ? "signatures" : NULL);
    print_item(out, "threads", info->argv ? "argv" : NULL);
    print_item(out, "lines", info->lines ? "paths" : NULL);
    array_each (event, &info->events)
        print_event(out, event);
    buffer_add_text(out, COMMENT_RULE "\n#\n");
}

void comments_print_loss(struct buffer *out, const struct loss *loss)
{
    buffer_printf(out, "# lost : count = %" PRIu64 ", time = %" PRIu64 ".%06" PRIu64, loss->count,
                  loss->time_ns / NS_PER_S, loss->time_ns % NS_PER_S / NS_PER_US);
    if (loss->cpu >= 0)
        buffer_printf(out, ", cpu = %d", loss->cpu);
    buffer_add_char(out, '\n');
}

void comments_print_object(struct buffer *out, struct str object, const struct build_id *id)
{
    buffer_printf(out, OBJECT_START "%s" OBJECT_PATH, build_id_text(id).hex);
    text_add_printable(out, object);
    buffer_add_char(out, '\n');
}

void comments_print_closing(struct buffer *out, const struct stream_totals *totals)
{
    buffer_printf(out, DURATION_START "%.3f s\n", clock_seconds(totals->duration_ns));
    buffer_printf(out,
                  TOTALS_START "samples = %" PRIu64 ", lost = %" PRIu64 ", stacks = %" PRIu64
                               ", whole = %" PRIu64 ", frames = %" PRIu64 ", named = %" PRIu64 "\n",
                  totals->samples, totals->lost, totals->stacks, totals->whole_stacks,
                  totals->frames, totals->named_frames);
}

static void parse_item(struct stream_info *info, struct str line, struct str key,
                       const char **value)
{
    if (!*value && str_take(&line, key))
        *value = arena_copy(&info->strings, line).ptr;
}

void comments_parse_opening(struct str line, struct stream_info *info)
{
    line = str_trim(line);
    parse_item(info, line, STR("# producer : "), &info->producer);
    parse_item(info, line, STR("# command : "), &info->command);
    parse_item(info, line, STR("# hostname : "), &info->hostname);
    parse_item(info, line, STR("# os release : "), &info->os_release);
    parse_item(info, line, STR("# arch : "), &info->arch);
    info->signatures |= str_equal(line, STR("# names : signatures"));
    info->lines |= comments_announce_lines(line);
}

/* "time = 812.2, date = 2026-03-01T13:30:05.25Z" */
static struct clock_reference parse_clock(struct str items)
{
    struct clock_reference clock = {0};
    if (str_take(&items, STR("time = ")) && str_take_seconds(&items, &clock.time_ns) &&
        str_take(&items, STR(", date = ")))
        date_parse_moment(str_take_until(&items, ','), &clock.wall_ns);
    return clock;
}

/* "2026-03-01 14:30:05.250000 = 1772371805.250000 (TOD) = 812.200000000 (monotonic)" */
static struct clock_reference parse_perf_clock(struct str text)
{
    struct clock_reference clock;
    str_take_until(&text, '=');
    bool ok = str_take(&text, STR(" ")) && str_take_seconds(&text, &clock.wall_ns) &&
              str_take(&text, STR(" (TOD) = ")) && str_take_seconds(&text, &clock.time_ns);
    return ok ? clock : (struct clock_reference){0};
}

void comments_follow_clock(struct str line, struct clock_reference *clock)
{
    line = str_trim(line);
    if (str_take(&line, STR(CLOCK_START)))
        *clock = parse_clock(line);
    else if (str_take(&line, STR("# reference time: ")))
        *clock = parse_perf_clock(line);
    else if (comments_role_of(line) != COMMENT_OTHER)
        *clock = (struct clock_reference){0};
}

/* "# event : name = wall-clock, unit = ns, frequency = 997" */
void comments_follow_wall_clock_period(struct str line, uint64_t *period_ns)
{
    uint64_t rate;
    if (comments_role_of(line) != COMMENT_OTHER)
        *period_ns = 0;
    if (!str_take(&line, STR("# event : name = " EVENT_WALL_CLOCK)))
        return;
    while (line.len) {
        struct str item = str_trim(str_take_until(&line, ','));
        if (str_take(&item, STR("period = ")) && str_to_decimal(item, &rate))
            *period_ns = MAX(*period_ns, rate);
        else if (str_take(&item, STR("frequency = ")) && str_to_decimal(item, &rate) && rate)
            *period_ns = MAX(*period_ns, NS_PER_S / rate);
    }
}

bool comments_parse_loss(struct str line, struct loss *loss)
{
    uint64_t cpu;
    line = str_trim(line);
    if (!str_take(&line, STR("# lost : count = ")) || !str_take_decimal(&line, &loss->count) ||
        !str_take(&line, STR(", time = ")) || !str_take_seconds(&line, &loss->time_ns))
        return false;
    loss->cpu = str_take(&line, STR(", cpu = ")) && str_take_decimal(&line, &cpu) ? (int)cpu : -1;
    return true;
}

bool comments_parse_object(struct str line, struct str *object, struct build_id *id)
{
    *id = (struct build_id){0};
    if (!str_take(&line, STR(OBJECT_START)))
        return false;
    for (; id->len < BUILD_ID_SIZE; line = str_skip(line, 2)) {
        struct str pair = str_head(line, 2);
        uint64_t byte;
        if (!str_take_hex(&pair, &byte) || pair.len)
            break;
        id->bytes[id->len++] = (uint8_t)byte;
    }
    *object = line;
    return id->len && str_take(object, STR(OBJECT_PATH));
}

bool comments_announce_lines(struct str line)
{
    return str_equal(line, STR("# lines : paths"));
}

bool comments_end_a_part(struct str line)
{
    return comments_role_of(line) != COMMENT_OTHER || str_starts(line, STR(DURATION_START)) ||
           str_starts(line, STR(CLOCK_START));
}

enum comment_role comments_role_of(struct str line)
{
    if (str_starts(line, STR("# format : " FORMAT_NAME " ")))
        return COMMENT_OPENING;
    return str_starts(line, STR(TOTALS_START)) ? COMMENT_CLOSING : COMMENT_OTHER;
}
