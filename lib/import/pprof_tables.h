/*
 * One profile of pprof's profile.proto, indexed. Its messages refer to one another by id and to
 * strings by number, and may come in any order, so all are found before any is read.
 */
#pragma once

#include "base/table.h"
#include "import/parser.h"

/* The fields of a profile. Those up to PPROF_STRING are repeated. */
enum pprof_field {
    PPROF_SAMPLE_TYPE = 1,
    PPROF_SAMPLE,
    PPROF_MAPPING,
    PPROF_LOCATION,
    PPROF_FUNCTION,
    PPROF_STRING,
    PPROF_PERIOD_TYPE = 11,
    PPROF_PERIOD,
    PPROF_COMMENT,
    PPROF_DEFAULT_TYPE,
    PPROF_DOC_URL,
};

/* It points into the bytes that it was made from. Damage, whenever it is met, fails the parser. */
struct pprof_tables {
    struct import_parser *parser;
    ARRAY(struct str) items[PPROF_STRING + 1]; /* by field */
    struct table ids[PPROF_FUNCTION + 1];      /* by field: each id's index in `items`, plus one */
    struct str period_type;
    uint64_t period, default_type;
};

void pprof_tables_init(struct pprof_tables *tables, struct import_parser *parser, struct str bytes);
void pprof_tables_deinit(struct pprof_tables *tables);

struct str pprof_string(struct pprof_tables *tables, uint64_t number);
/* The mapping, location or function with that id. */
struct str pprof_item(struct pprof_tables *tables, enum pprof_field field, uint64_t id);
/* As protobuf_read_values(). */
void pprof_read_values(struct pprof_tables *tables, struct str message, uint64_t *values,
                       size_t count);
void pprof_fail_damaged(struct pprof_tables *tables, const char *cause);

/* Whether the first bytes of a file, which is not compressed, are those of a profile. */
bool pprof_begins(struct str start);
/* Whether they are whole fields, with the sample types and the first string of a profile. */
bool pprof_stands_alone(struct str bytes);
