/*
 * The arguments of a tracepoint's print format: C expressions over the fields of a record, with a
 * few of the kernel's helpers.
 *
 *     REC->state & 0xff ? __print_flags(REC->state, "|", { 1, "S" }, { 2, "D" }) : "R"
 *
 * As in perf, every number is unsigned and has 64 bits, and a name that the kernel left unexpanded
 * counts as 0. Nodes come after their operands and have no side effects, so one pass in order
 * evaluates them all.
 */
#pragma once

#include "base/arena.h"
#include "event/trace_fields.h"

enum trace_node_kind {
    TRACE_NUMBER,
    TRACE_NAME,
    TRACE_STRING,
    TRACE_FIELD,
    TRACE_CONTENTS, /* of a dynamic field: __get_str(), __get_dynamic_array() */
    TRACE_LENGTH,   /* of those contents */
    TRACE_BITMASK,
    TRACE_CPU_LIST,

    TRACE_CAST,
    TRACE_CHOICE, /* a ? b : c */
    TRACE_INDEX,
    TRACE_FLAGS,
    TRACE_SYMBOLIC,
    TRACE_HEX,
    TRACE_HEX_STRING,
    TRACE_ARRAY,

    /* Binary operators. The unary ones are written with these: -a is 0 - a. */
    TRACE_MULTIPLY,
    TRACE_DIVIDE,
    TRACE_REMAINDER,
    TRACE_ADD,
    TRACE_SUBTRACT,
    TRACE_SHIFT_LEFT,
    TRACE_SHIFT_RIGHT,
    TRACE_LESS,
    TRACE_LESS_OR_EQUAL,
    TRACE_GREATER,
    TRACE_GREATER_OR_EQUAL,
    TRACE_EQUAL,
    TRACE_NOT_EQUAL,
    TRACE_BIT_AND,
    TRACE_BIT_XOR,
    TRACE_BIT_OR,
    TRACE_AND,
    TRACE_OR,
};

struct trace_node {
    enum trace_node_kind kind;
    uint32_t operands[3];            /* indexes of earlier nodes */
    uint64_t number;                 /* a number; the mask of a cast */
    struct str text;                 /* a name or string; what separates flags */
    const struct trace_field *field; /* for those that name one, and for a cast of them */
    uint32_t element_size;           /* where `field` is indexed */
    uint32_t first_label, label_count;
};

/* A row of the table of __print_flags() or __print_symbolic(). */
struct trace_label {
    uint64_t value;
    struct str text;
};

/* Set `fields`, and zero the rest. Both it and the parsed text must outlive this. */
struct trace_expressions {
    const struct trace_fields *fields;
    ARRAY(struct trace_node) nodes;
    ARRAY(struct trace_label) labels;
    struct arena strings;
};

struct trace_value {
    uint64_t number;
    bool is_undefined; /* it depends on a division by zero */
};

/* Takes one expression, and gives its node. False if it is not understood. */
MUST_CHECK bool trace_expression_parse(struct trace_expressions *expressions, struct str *text,
                                       uint32_t *root);
/* Takes one string literal, or several in a row, and gives the text that they stand for. */
MUST_CHECK bool trace_take_string(struct trace_expressions *expressions, struct str *text,
                                  struct str *contents);
/* Takes blanks, and then `token` if it is there. */
bool trace_take_token(struct str *text, const char *token);
void trace_expressions_deinit(struct trace_expressions *expressions);

/* Fills in `values`, which has room for every node. */
void trace_expressions_evaluate(const struct trace_expressions *expressions, struct str raw,
                                struct trace_value *values);
/* The result of one of the binary operators. */
struct trace_value trace_operator_apply(enum trace_node_kind kind, struct trace_value left,
                                        struct trace_value right);
