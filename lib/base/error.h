/*
 * How the library talks to its caller.
 *
 * A function that can fail returns false, or NULL, and describes the cause in the caller's
 * `struct error`. What is worth saying but no failure goes to a `struct notices`. Messages read
 * "PLACE: cause; what to do", with no program name and no final newline.
 */
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define MUST_CHECK __attribute__((warn_unused_result))

struct error {
    int errnum; /* the errno behind it, or 0 */
    char message[1024];
};

/* A nonzero `errnum` has its description appended. */
PRINTF_LIKE(3) void error_set(struct error *error, int errnum, const char *format, ...);

/* For `return fail(error, ...)`. */
#define fail(error, ...) (error_set(error, 0, __VA_ARGS__), false)
#define fail_errno(error, errnum, ...) (error_set(error, errnum, __VA_ARGS__), false)

/* `emit` may be called from any thread. */
struct notices {
    void (*emit)(void *context, const char *message);
    void *context;
};

/* Does nothing when `notices` is NULL. */
PRINTF_LIKE(2) void notice(const struct notices *notices, const char *format, ...);
