#include "session/file_choice.h"

#include "base/text.h"
#include "session/wait_starts.h"

#include <sys/param.h>

/* Each is said of the first file, or pair of files, that it is true of. */
static void report_seams(const struct recording_files *files)
{
    const struct recording_file *before = NULL;
    bool has_told_boots = false;
    bool has_told_overlap = false;
    array_each (file, &files->list) {
        if (!file->is_chosen || !file->summary.has_samples)
            continue;
        if (before && file->boot != before->boot && !has_told_boots) {
            notice(files->notices,
                   "%s is from another boot or host than %s; each keeps its own clock and process "
                   "ids",
                   file->path, before->path);
            has_told_boots = true;
        } else if (before && file->boot == before->boot && !has_told_overlap &&
                   file->summary.span.start_ns < before->summary.span.end_ns) {
            notice(files->notices,
                   "%s begins before %s ends; they are printed one after the other, and what both "
                   "recorded counts twice",
                   file->path, before->path);
            has_told_overlap = true;
        }
        before = file;
    }
}

static void report_no_choice(const struct recording_files *files)
{
    const struct extent *extent = &files->extent;
    SCOPED_BUFFER(span);
    if (!extent->has_samples) {
        notice(files->notices, "the files hold no samples; the target may have been idle");
        return;
    }
    if (extent->first_wall_ns) {
        date_print_local(&span, extent->first_wall_ns);
        buffer_add_text(&span, " to ");
        date_print_local(&span, extent->last_wall_ns);
    } else {
        buffer_printf(&span, "%.6f to %.6f", clock_seconds(extent->first_ns),
                      clock_seconds(extent->last_ns));
    }
    notice(files->notices, "none of the files has samples in --time; they go from %s",
           buffer_cstr(&span));
}

/* `starts_ns` has for each file the time from which it may have samples. */
static void choose(struct recording_files *files, const struct time_windows *times,
                   const uint64_t *starts_ns)
{
    const char *first_undated = NULL;
    size_t undated = 0;
    array_each (file, &files->list) {
        const struct recording_summary *summary = &file->summary;
        if (!summary->has_samples && !summary->has_losses)
            continue;
        if (!file->base.clock.wall_ns && time_windows_need_wall_clock(times)) {
            first_undated = undated++ ? first_undated : file->path;
        } else if (time_windows_overlap(times, &file->base, starts_ns[file - files->list.items],
                                        summary->span.end_ns)) {
            file->is_chosen = true;
            files->bytes_chosen += file->stamp.size;
            extent_add_summary(&files->chosen, &file->base, summary);
        }
    }
    if (undated)
        notice(files->notices, "--time: passed over %zu file%s with no time of day, such as %s",
               undated, text_plural(undated), first_undated);
    if (!files->chosen.has_samples)
        report_no_choice(files);
    report_seams(files);
}

bool file_choice_make(struct recording_files *files, struct time_windows *times,
                      struct error *error)
{
    if (!files->has_common_clock && time_windows_need_common_clock(times))
        return fail(error, "--time: the files are from several boots or hosts, and some have no "
                           "time of day to line them up by; read those apart");
    uint64_t *starts_ns = memory_zeroed(files->list.count, sizeof *starts_ns);
    for (size_t i = 0; times->list.count && i < files->list.count; i++) {
        struct recording_file *file = &files->list.items[i];
        starts_ns[i] = wait_starts_bound(files, file);
        if (file->summary.has_samples)
            extent_add(&files->extent, &file->base, starts_ns[i]);
    }
    bool ok = time_windows_settle(times, &files->extent, error);
    if (ok)
        choose(files, times, starts_ns);
    free(starts_ns);
    return ok;
}

static bool has_event(const struct stream_info *info, const struct stream_event *event)
{
    array_each (other, &info->events)
        if (strcmp(other->name, event->name) == 0 && other->frequency == event->frequency &&
            other->period == event->period)
            return true;
    return false;
}

/* The files' strings are interned, so equal ones have the same address. */
static void keep_if_same(const char **text, const char *other)
{
    if (other && other != *text)
        *text = NULL;
}

size_t file_choice_describe(const struct recording_files *files, struct stream_info *info)
{
    size_t event_width = 0;
    bool is_first = true;
    array_each (file, &files->list) {
        const struct stream_info *part = &file->info;
        if (!file->is_chosen && files->chosen.has_samples)
            continue;
        if (is_first)
            *info = (struct stream_info){.command = part->command,
                                         .hostname = part->hostname,
                                         .os_release = part->os_release,
                                         .arch = part->arch,
                                         .clock = part->clock};
        keep_if_same(&info->command, part->command);
        keep_if_same(&info->hostname, part->hostname);
        keep_if_same(&info->os_release, part->os_release);
        keep_if_same(&info->arch, part->arch);
        info->argv |= part->argv;
        array_each (event, &part->events)
            if (is_first || !has_event(info, event))
                array_push(&info->events, *event);
        event_width = MAX(event_width, file->event_width);
        is_first = false;
    }
    return event_width;
}
