#include "resolve/file_notices.h"

#include "base/table.h"
#include "base/text.h"

static void take(void *context, const char *message)
{
    struct file_notices *filter = context;
    uint64_t hash = hash_str(str_from(message)) | 1;
    for (size_t i = 0; i < MOST_FILE_NOTICES; i++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&filter->sent[i], &found, hash))
            notice(filter->output, "%s", message);
        if (!found || found == hash)
            return;
    }
    filter->left_out++;
}

void file_notices_init(struct file_notices *filter, const struct notices *output)
{
    *filter = (struct file_notices){.input = {take, filter}, .output = output};
}

void file_notices_finish(const struct file_notices *filter)
{
    uint64_t count = filter->left_out;
    if (count)
        notice(filter->output, "left out %ju more notice%s about single files", (uintmax_t)count,
               text_plural(count));
}
