#include "samples/stream_cuts.h"

#include <inttypes.h>

static void count_cuts(struct stream_cuts *cuts, uint64_t count, uint64_t first_line)
{
    if (!cuts->count)
        cuts->first_line = first_line;
    cuts->count += count;
}

void stream_cuts_finish(struct stream_cuts *cuts)
{
    if (cuts->open_line)
        count_cuts(cuts, 1, cuts->open_line);
    cuts->open_line = 0;
}

void stream_cuts_join(struct stream_cuts *cuts, struct stream_cuts next, uint64_t lines_before)
{
    if (next.first_role == COMMENT_OTHER)
        return;
    if (cuts->first_role == COMMENT_OTHER)
        cuts->first_role = next.first_role;
    if (next.first_role == COMMENT_OPENING)
        stream_cuts_finish(cuts);
    if (next.count)
        count_cuts(cuts, next.count, lines_before + next.first_line);
    cuts->open_line = next.open_line ? lines_before + next.open_line : 0;
}

void stream_cuts_add_comment(struct stream_cuts *cuts, enum comment_role role, uint64_t line)
{
    struct stream_cuts comment = {.first_role = role,
                                  .open_line = role == COMMENT_OPENING ? line : 0};
    stream_cuts_join(cuts, comment, 0);
}

void stream_cuts_report(const struct stream_cuts *cuts, const char *input_name,
                        const struct notices *notices)
{
    if (!cuts->count)
        return;
    SCOPED_BUFFER(others);
    if (cuts->count > 1)
        buffer_printf(&others, " (and %" PRIu64 " more after it)", cuts->count - 1);
    notice(notices,
           "%s:%" PRIu64 ": the stream that opens here%s has no closing comments, so samples may "
           "be missing; it was cut short or filtered, or is still being written",
           input_name, cuts->first_line, buffer_cstr(&others));
}
