#include "base/date.h"

#include <inttypes.h>
#include <time.h>

enum {
    TM_FIRST_YEAR = 1900,
    FIRST_YEAR = 1970,
    LAST_YEAR = 2500, /* nanoseconds outgrow 64 bits soon after */
    DAYS_AROUND = 2,
    SECONDS_PER_DAY = NS_PER_DAY / NS_PER_S,
};

static bool take_digits(struct str *text, size_t count, int least, int most, int *value)
{
    uint64_t number;
    if (text->len < count || !str_to_decimal(str_head(*text, count), &number))
        return false;
    *text = str_skip(*text, count);
    *value = (int)number;
    return *value >= least && *value <= most;
}

static bool take_day(struct str *text, struct date *date)
{
    if (!take_digits(text, 4, FIRST_YEAR, LAST_YEAR, &date->year) || !str_take(text, STR("-")) ||
        !take_digits(text, 2, 1, 12, &date->month) || !str_take(text, STR("-")) ||
        !take_digits(text, 2, 1, 31, &date->day))
        return false;
    struct tm day = {
        .tm_year = date->year - TM_FIRST_YEAR, .tm_mon = date->month - 1, .tm_mday = date->day};
    timegm(&day); /* carries the 30th of February over into March */
    return day.tm_mday == date->day && str_take(text, STR("T"));
}

static bool take_time(struct str *text, struct date *date)
{
    size_t hour_digits = str_starts(str_skip(*text, 1), STR(":")) ? 1 : 2;
    if (!take_digits(text, hour_digits, 0, 23, &date->hour) || !str_take(text, STR(":")) ||
        !take_digits(text, 2, 0, 59, &date->minute))
        return false;
    if (!str_take(text, STR(":")))
        return true;
    struct str whole = *text;
    if (!take_digits(&whole, 2, 0, 59, &date->second) ||
        !str_take_seconds(text, &date->fraction_ns))
        return false;
    date->fraction_ns -= (uint64_t)date->second * NS_PER_S;
    return date->fraction_ns < NS_PER_S;
}

static bool parse_zone(struct str text, struct date *date)
{
    date->has_zone = text.len;
    if (!text.len || str_equal(text, STR("Z")))
        return true;
    int hours;
    int minutes = 0;
    bool is_west = str_take(&text, STR("-"));
    if (!(is_west || str_take(&text, STR("+"))) || !take_digits(&text, 2, 0, 23, &hours))
        return false;
    if ((str_take(&text, STR(":")) || text.len) && !take_digits(&text, 2, 0, 59, &minutes))
        return false;
    date->seconds_east = (is_west ? -60 : 60) * (hours * 60 + minutes);
    return !text.len;
}

bool date_parse(struct str text, struct date *date)
{
    *date = (struct date){0};
    return (!str_find_char(text, 'T') || take_day(&text, date)) && take_time(&text, date) &&
           parse_zone(text, date);
}

static long seconds_east_at(const struct date *date, time_t moment)
{
    struct tm local;
    return date->has_zone || !localtime_r(&moment, &local) ? date->seconds_east : local.tm_gmtoff;
}

/* `shown` is what the clock shows, read as if it were UTC. */
static void find_on_day(const struct date *date, time_t shown, wall_times *found)
{
    /* If the zone's offset changes on this day, either the one before or after may apply. */
    long before = seconds_east_at(date, shown - SECONDS_PER_DAY);
    long after = seconds_east_at(date, shown + SECONDS_PER_DAY);
    const long offsets[] = {before, after};
    for (size_t i = 0; i < (before == after ? 1 : 2); i++) {
        time_t moment = shown - offsets[i];
        if (moment >= 0 && seconds_east_at(date, moment) == offsets[i])
            array_push(found, (uint64_t)moment * NS_PER_S + date->fraction_ns);
    }
}

void date_find(const struct date *date, uint64_t from_ns, uint64_t to_ns, wall_times *found)
{
    struct tm day = {
        .tm_year = date->year - TM_FIRST_YEAR, .tm_mon = date->month - 1, .tm_mday = date->day};
    time_t first = (time_t)(from_ns / NS_PER_DAY) - DAYS_AROUND;
    time_t last = (time_t)(to_ns / NS_PER_DAY) + DAYS_AROUND;
    if (date->year)
        first = last = timegm(&day) / SECONDS_PER_DAY;
    time_t since_midnight = (date->hour * 60 + date->minute) * 60 + date->second;
    tzset();
    found->count = 0;
    for (time_t days = first; days <= last; days++)
        find_on_day(date, days * SECONDS_PER_DAY + since_midnight, found);
}

static void print_fields(struct buffer *out, const struct tm *fields)
{
    buffer_printf(out, "%d-%02d-%02dT%02d:%02d:%02d", fields->tm_year + TM_FIRST_YEAR,
                  fields->tm_mon + 1, fields->tm_mday, fields->tm_hour, fields->tm_min,
                  fields->tm_sec);
}

bool date_parse_moment(struct str text, uint64_t *wall_ns)
{
    struct date date;
    wall_times found = {0};
    if (date_parse(text, &date) && date.year && date.has_zone)
        date_find(&date, 0, 0, &found);
    bool exists = found.count > 0;
    if (exists)
        *wall_ns = found.items[0];
    array_deinit(&found);
    return exists;
}

void date_print_utc(struct buffer *out, uint64_t wall_ns)
{
    struct tm fields = {0};
    gmtime_r(&(time_t){(time_t)(wall_ns / NS_PER_S)}, &fields);
    print_fields(out, &fields);
    buffer_printf(out, ".%09" PRIu64 "Z", wall_ns % NS_PER_S);
}

void date_print_local(struct buffer *out, uint64_t wall_ns)
{
    struct tm fields = {0};
    tzset();
    localtime_r(&(time_t){(time_t)(wall_ns / NS_PER_S)}, &fields);
    print_fields(out, &fields);
    long minutes = labs(fields.tm_gmtoff) / 60;
    buffer_printf(out, "%c%02ld:%02ld", fields.tm_gmtoff < 0 ? '-' : '+', minutes / 60,
                  minutes % 60);
}
