/* The names of a .NET assembly's types and methods, from its metadata (ECMA-335, II.22 to II.24).
 */
#pragma once

#include "base/buffer.h"

enum {
    CLI_TABLES = 64
};

struct cli_table {
    uint32_t row_count;
    size_t row_size;
    struct str rows;
};

/* It owns nothing. Rows count from 1, and 0 is none. */
struct cli_metadata {
    struct str strings;
    uint8_t wide_heaps; /* a bit for each heap whose indexes take four bytes */
    struct cli_table tables[CLI_TABLES];
};

/* Damaged metadata has no methods. */
void cli_metadata_init(struct cli_metadata *metadata, struct str bytes);
uint32_t cli_metadata_type_of(const struct cli_metadata *metadata, uint32_t method);
/* "System.Collections.Generic.List`1+Enumerator::MoveNext". False if there is no such method. */
bool cli_metadata_add_name(const struct cli_metadata *metadata, uint32_t method,
                           struct buffer *out);
