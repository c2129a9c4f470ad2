/* Evaluates the nodes of trace_expression.h for one record. */
#include "event/trace_expression.h"

enum {
    VALUE_BITS = 64
};

static uint64_t calculate(enum trace_node_kind kind, uint64_t a, uint64_t b)
{
    switch (kind) {
    case TRACE_MULTIPLY:
        return a * b;
    case TRACE_DIVIDE:
        return b ? a / b : 0;
    case TRACE_REMAINDER:
        return b ? a % b : 0;
    case TRACE_ADD:
        return a + b;
    case TRACE_SUBTRACT:
        return a - b;
    case TRACE_SHIFT_LEFT:
        return a << b % VALUE_BITS;
    case TRACE_SHIFT_RIGHT:
        return a >> b % VALUE_BITS;
    case TRACE_LESS:
        return a < b;
    case TRACE_LESS_OR_EQUAL:
        return a <= b;
    case TRACE_GREATER:
        return a > b;
    case TRACE_GREATER_OR_EQUAL:
        return a >= b;
    case TRACE_EQUAL:
        return a == b;
    case TRACE_NOT_EQUAL:
        return a != b;
    case TRACE_BIT_AND:
        return a & b;
    case TRACE_BIT_XOR:
        return a ^ b;
    case TRACE_BIT_OR:
        return a | b;
    case TRACE_AND:
        return a && b;
    case TRACE_OR:
        return a || b;
    default:
        return 0;
    }
}

struct trace_value trace_operator_apply(enum trace_node_kind kind, struct trace_value left,
                                        struct trace_value right)
{
    bool skips_right = (kind == TRACE_AND && !left.number) || (kind == TRACE_OR && left.number);
    bool divides_by_zero = (kind == TRACE_DIVIDE || kind == TRACE_REMAINDER) && !right.number;
    return (struct trace_value){
        calculate(kind, left.number, right.number),
        left.is_undefined || (right.is_undefined && !skips_right) || divides_by_zero,
    };
}

static uint64_t read_element(const struct trace_node *array, uint64_t index, struct str raw)
{
    if (!array->field || index > raw.len)
        return 0;
    struct str bytes = trace_field_bytes(array->field, raw);
    return trace_read_number(str_skip(bytes, index * array->element_size), array->element_size);
}

static struct trace_value evaluate(const struct trace_node *node, const struct trace_node *nodes,
                                   const struct trace_value *values, struct str raw)
{
    const struct trace_value *first = &values[node->operands[0]];
    const struct trace_value *second = &values[node->operands[1]];
    switch (node->kind) {
    case TRACE_NUMBER:
        return (struct trace_value){node->number};
    case TRACE_FIELD:
        return (struct trace_value){trace_field_number(node->field, raw)};
    case TRACE_LENGTH:
        return (struct trace_value){trace_field_bytes(node->field, raw).len};
    case TRACE_CAST:
        return (struct trace_value){first->number & node->number, first->is_undefined};
    case TRACE_CHOICE:
        return first->is_undefined ? *first : values[node->operands[first->number ? 1 : 2]];
    case TRACE_INDEX:
        return (struct trace_value){read_element(&nodes[node->operands[0]], second->number, raw),
                                    second->is_undefined};
    case TRACE_FLAGS:
    case TRACE_SYMBOLIC:
        return (struct trace_value){0, first->is_undefined};
    case TRACE_HEX:
    case TRACE_HEX_STRING:
    case TRACE_ARRAY:
        return (struct trace_value){0, second->is_undefined};
    case TRACE_MULTIPLY ... TRACE_OR:
        return trace_operator_apply(node->kind, *first, *second);
    default:
        return (struct trace_value){0};
    }
}

void trace_expressions_evaluate(const struct trace_expressions *expressions, struct str raw,
                                struct trace_value *values)
{
    const struct trace_node *nodes = expressions->nodes.items;
    for (size_t i = 0; i < expressions->nodes.count; i++)
        values[i] = evaluate(&nodes[i], nodes, values, raw);
}
