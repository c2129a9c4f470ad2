#include "symbol/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

void demangle_add(struct buffer *out, const char *name, bool with_signature)
{
    const char *suffix = strchrnul(name, '@');
    size_t start = out->len;
    buffer_add_str(out, str_between(name, suffix));
    char *demangled = NULL;
    if (name[0] == '_')
        demangled = cplus_demangle(
            buffer_cstr(out) + start,
            DMGL_AUTO | (with_signature ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP : 0));
    if (demangled) {
        out->len = start;
        buffer_add_text(out, demangled);
        free(demangled);
    }
    buffer_add_text(out, suffix);
}
