/* Bytes of a tracepoint's record, as the kernel's printf shows them: addresses, ids and bitmaps. */
#pragma once

#include "base/buffer.h"

/* `suffix` is what follows "%p", such as "I6c", "ISpc", "M" or "Ub". */
void trace_bytes_print_address(struct buffer *out, struct str suffix, struct str bytes);
/* "0a 1b", with that separator. */
void trace_bytes_print_hex(struct buffer *out, struct str bytes, const char *separator);
/* "ff,00000003" */
void trace_bytes_print_bitmask(struct buffer *out, struct str bytes);
/* "0-1,32-39" */
void trace_bytes_print_bit_list(struct buffer *out, struct str bytes);
