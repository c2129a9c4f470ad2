#include "base/notices_once.h"

static void take(void *context, const char *message)
{
    struct notices_once *once = context;
    pthread_mutex_lock(&once->lock);
    uint32_t known = interner_count(&once->given);
    bool is_new = intern(&once->given, str_from(message)) == known;
    pthread_mutex_unlock(&once->lock);
    if (is_new)
        notice(once->output, "%s", message);
}

void notices_once_init(struct notices_once *once, const struct notices *output)
{
    *once = (struct notices_once){
        .input = {take, once}, .output = output, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void notices_once_deinit(struct notices_once *once)
{
    interner_deinit(&once->given);
}
