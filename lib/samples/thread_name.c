#include "samples/thread_name.h"

/* The kernel calls a script's process after the script, which follows its interpreter. */
enum {
    WORDS_THAT_MAY_BE_COMM = 2
};

static struct str after_comm(struct str title, struct str comm)
{
    struct str rest = title;
    for (size_t i = 0; i < WORDS_THAT_MAY_BE_COMM; i++)
        if (str_equal(str_take_word(&rest), comm))
            return str_trim(rest);
    return title;
}

void thread_name_add(struct buffer *out, struct str comm, struct str title)
{
    buffer_add_str(out, comm);
    title = after_comm(title, comm);
    if (!title.len)
        return;
    buffer_add_char(out, '{');
    for (size_t i = 0; i < title.len; i++)
        buffer_add_char(out, (char)(title.ptr[i] == ' ' ? '_' : title.ptr[i]));
    buffer_add_char(out, '}');
}

struct str thread_name_without_title(struct str name)
{
    const char *brace = str_ends(name, STR("}")) ? str_find_last(name, '{') : NULL;
    return brace ? str_between(name.ptr, brace) : name;
}
