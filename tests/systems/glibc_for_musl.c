/* What Debian's archives of elfutils and its libraries call, and musl lacks. The names are glibc's.
 */
#define _GNU_SOURCE
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN */
int __vsnprintf_chk(char *out, size_t size, int flag, size_t room, const char *format, va_list list)
{
    return vsnprintf(out, size, format, list);
}

int __snprintf_chk(char *out, size_t size, int flag, size_t room, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    int length = vsnprintf(out, size, format, list);
    va_end(list);
    return length;
}

int __sprintf_chk(char *out, int flag, size_t room, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    int length = vsprintf(out, format, list);
    va_end(list);
    return length;
}

int __fprintf_chk(FILE *out, int flag, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    int length = vfprintf(out, format, list);
    va_end(list);
    return length;
}

char *__stpcpy_chk(char *out, const char *text, size_t room)
{
    return stpcpy(out, text);
}

char *__strcpy_chk(char *out, const char *text, size_t room)
{
    return strcpy(out, text);
}

char *__strcat_chk(char *out, const char *text, size_t room)
{
    return strcat(out, text);
}

void *rawmemchr(const void *start, int wanted)
{
    const char *bytes = start;
    while (*bytes != (char)wanted)
        bytes++;
    return (void *)bytes;
}

/* elfutils calls it only as it runs out of memory. */
void error(int status, int errnum, const char *format, ...)
{
    abort();
}
/* NOLINTEND */
