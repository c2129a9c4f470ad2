#include "event/syscall_text.h"

#include "base/cursor.h"

enum {
    ARGUMENTS = 6
};

/* A record is 8 bytes of common fields, the call's number, `count` values and 4 bytes of padding.
 */
static bool has_value_count(struct str raw, size_t count)
{
    return raw.len == (2 + count) * sizeof(uint64_t) + sizeof(uint32_t);
}

static void add_signed(struct buffer *text, uint64_t value)
{
    bool negative = (int64_t)value < 0;
    if (negative)
        buffer_add_char(text, '-');
    buffer_add_decimal(text, negative ? -value : value, 0, ' ');
}

bool syscall_text_render(struct buffer *text, const char *event, struct str raw)
{
    bool is_entry = has_value_count(raw, ARGUMENTS) && strcmp(event, "raw_syscalls:sys_enter") == 0;
    if (!is_entry && !(has_value_count(raw, 1) && strcmp(event, "raw_syscalls:sys_exit") == 0))
        return false;
    text->len = 0;
    buffer_add_str(text, STR("NR "));
    add_signed(text, bytes_u64_at(raw, 1));
    if (!is_entry) {
        buffer_add_str(text, STR(" = "));
        add_signed(text, bytes_u64_at(raw, 2));
        return true;
    }
    for (size_t i = 0; i < ARGUMENTS; i++) {
        buffer_add_str(text, i ? STR(", ") : STR(" ("));
        buffer_add_hex(text, bytes_u64_at(raw, 2 + i), 0);
    }
    buffer_add_char(text, ')');
    return true;
}
