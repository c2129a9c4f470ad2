/*
 * The parser, by recursive descent to at most MOST_NESTING levels. Each function leaves the node
 * of what it took at the end of the array.
 */
#include "event/trace_expression.h"

#include <limits.h>

enum {
    MOST_NESTING = 200,
    MOST_NODES = 4096,
    MOST_LABELS = 16384,
    OCTAL = 8,
};

struct parser {
    struct trace_expressions *out;
    struct str text;
    unsigned nesting;
};

/* An operator comes before any that it starts with. */
static const struct binary_operator {
    const char *token;
    enum trace_node_kind kind;
    unsigned precedence;
} binary_operators[] = {
    {"||", TRACE_OR, 1},
    {"&&", TRACE_AND, 2},
    {"|", TRACE_BIT_OR, 3},
    {"^", TRACE_BIT_XOR, 4},
    {"&", TRACE_BIT_AND, 5},
    {"==", TRACE_EQUAL, 6},
    {"!=", TRACE_NOT_EQUAL, 6},
    {"<<", TRACE_SHIFT_LEFT, 8},
    {">>", TRACE_SHIFT_RIGHT, 8},
    {"<=", TRACE_LESS_OR_EQUAL, 7},
    {">=", TRACE_GREATER_OR_EQUAL, 7},
    {"<", TRACE_LESS, 7},
    {">", TRACE_GREATER, 7},
    {"+", TRACE_ADD, 9},
    {"-", TRACE_SUBTRACT, 9},
    {"*", TRACE_MULTIPLY, 10},
    {"/", TRACE_DIVIDE, 10},
    {"%", TRACE_REMAINDER, 10},
};

static const struct helper {
    const char *name;
    enum trace_node_kind kind;
} helpers[] = {
    {"__get_str", TRACE_CONTENTS},
    {"__get_rel_str", TRACE_CONTENTS},
    {"__get_dynamic_array", TRACE_CONTENTS},
    {"__get_rel_dynamic_array", TRACE_CONTENTS},
    {"__get_sockaddr", TRACE_CONTENTS},
    {"__get_rel_sockaddr", TRACE_CONTENTS},
    {"__get_dynamic_array_len", TRACE_LENGTH},
    {"__get_rel_dynamic_array_len", TRACE_LENGTH},
    {"__get_bitmask", TRACE_BITMASK},
    {"__get_rel_bitmask", TRACE_BITMASK},
    {"__get_cpumask", TRACE_CPU_LIST},
    {"__get_rel_cpumask", TRACE_CPU_LIST},
    {"__print_flags", TRACE_FLAGS},
    {"__print_symbolic", TRACE_SYMBOLIC},
    {"__print_hex", TRACE_HEX},
    {"__print_hex_str", TRACE_HEX_STRING},
    {"__print_array", TRACE_ARRAY},
};

/* The kernel does not expand these enums in the tables of some of its oldest tracepoints. */
static const struct {
    const char *name;
    uint64_t value;
} known_names[] = {
    {"HI_SOFTIRQ", 0},      {"TIMER_SOFTIRQ", 1},     {"NET_TX_SOFTIRQ", 2},
    {"NET_RX_SOFTIRQ", 3},  {"BLOCK_SOFTIRQ", 4},     {"IRQ_POLL_SOFTIRQ", 5},
    {"TASKLET_SOFTIRQ", 6}, {"SCHED_SOFTIRQ", 7},     {"HRTIMER_SOFTIRQ", 8},
    {"RCU_SOFTIRQ", 9},     {"HRTIMER_NORESTART", 0}, {"HRTIMER_RESTART", 1},
};

bool trace_take_token(struct str *text, const char *token)
{
    while (text->len && (char_is_blank(*text->ptr) || *text->ptr == '\n'))
        *text = str_skip(*text, 1);
    return str_take(text, str_from(token));
}

static char unescape(char letter)
{
    switch (letter) {
    case 'n':
        return '\n';
    case 't':
        return '\t';
    case 'r':
        return '\r';
    default:
        return letter;
    }
}

/* After the opening quote. */
static bool take_rest_of_string(struct str *text, struct buffer *out)
{
    while (!str_take(text, STR("\""))) {
        bool is_escaped = str_take(text, STR("\\"));
        if (!text->len)
            return false;
        buffer_add_char(out, is_escaped ? unescape(*text->ptr) : *text->ptr);
        *text = str_skip(*text, 1);
    }
    return true;
}

bool trace_take_string(struct trace_expressions *expressions, struct str *text,
                       struct str *contents)
{
    SCOPED_BUFFER(joined);
    bool ok = trace_take_token(text, "\"") && take_rest_of_string(text, &joined);
    while (ok && trace_take_token(text, "\""))
        ok = take_rest_of_string(text, &joined);
    *contents = arena_copy(&expressions->strings, buffer_str(&joined));
    return ok;
}

static bool take(struct parser *parser, const char *token)
{
    return trace_take_token(&parser->text, token);
}

static char peek(struct parser *parser)
{
    take(parser, "");
    return parser->text.len ? *parser->text.ptr : '\0';
}

/* A name or a number. Empty if there is none. */
static struct str take_word(struct parser *parser)
{
    take(parser, "");
    size_t len = 0;
    while (len < parser->text.len && char_is_word(parser->text.ptr[len]))
        len++;
    struct str word = str_head(parser->text, len);
    parser->text = str_skip(parser->text, len);
    return word;
}

static uint32_t last_index(const struct parser *parser)
{
    return (uint32_t)parser->out->nodes.count - 1;
}

static struct trace_node *last_node(const struct parser *parser)
{
    return &array_last(&parser->out->nodes);
}

static bool add(struct parser *parser, struct trace_node node)
{
    array_push(&parser->out->nodes, node);
    return parser->out->nodes.count <= MOST_NODES;
}

static bool add_number(struct parser *parser, uint64_t number)
{
    return add(parser, (struct trace_node){TRACE_NUMBER, .number = number});
}

/* The right operand is the last node. Two numbers become one, as a table's values must be. */
static bool add_binary(struct parser *parser, enum trace_node_kind kind, uint32_t left)
{
    struct trace_node *a = &parser->out->nodes.items[left];
    const struct trace_node *b = last_node(parser);
    if (a->kind == TRACE_NUMBER && b->kind == TRACE_NUMBER && b == a + 1) {
        struct trace_value result = trace_operator_apply(kind, (struct trace_value){a->number},
                                                         (struct trace_value){b->number});
        if (!result.is_undefined) {
            a->number = result.number;
            parser->out->nodes.count--;
            return true;
        }
    }
    return add(parser, (struct trace_node){kind, {left, last_index(parser)}});
}

/* "12", "0x1fUL" or "0644" */
static bool parse_number(struct parser *parser, struct str word)
{
    uint64_t number = 0;
    if (str_take(&word, STR("0x")) || str_take(&word, STR("0X")))
        return str_take_hex(&word, &number) && add_number(parser, number);
    if (*word.ptr != '0')
        return str_take_decimal(&word, &number) && add_number(parser, number);
    for (; word.len && char_is_digit(*word.ptr); word = str_skip(word, 1))
        number = number * OCTAL + (uint64_t)(*word.ptr - '0');
    return add_number(parser, number);
}

static bool parse_character(struct parser *parser)
{
    struct str character = str_take_until(&parser->text, '\'');
    return character.len == 1 && add_number(parser, (uint8_t)*character.ptr);
}

static bool parse_field(struct parser *parser, enum trace_node_kind kind)
{
    const struct trace_field *field = trace_fields_find(parser->out->fields, take_word(parser));
    return field && add(parser, (struct trace_node){kind, .field = field,
                                                    .element_size = field->element_size});
}

static bool parse_name(struct parser *parser, struct str name)
{
    for (size_t i = 0; i < COUNT_OF(known_names); i++)
        if (str_equal(name, str_from(known_names[i].name)))
            return add_number(parser, known_names[i].value);
    return add(parser, (struct trace_node){TRACE_NAME, .text = name});
}

/* After "sizeof(": as in perf, one of C's own integer types, or a field. */
static bool parse_sizeof(struct parser *parser)
{
    struct str inside = str_trim(str_take_until(&parser->text, ')'));
    if (str_take(&inside, STR("REC->"))) {
        const struct trace_field *field = trace_fields_find(parser->out->fields, inside);
        return field && add_number(parser, field->size);
    }
    unsigned size = trace_type_size(inside, parser->out->fields->long_size);
    bool is_typedef = size && char_is_digit(str_end(inside)[-1]);
    return size && !is_typedef && add_number(parser, size);
}

/* After "(": takes "unsigned long)" or "void *)", if an operand follows. Or else takes nothing. */
static bool take_cast_type(struct parser *parser, struct str *type)
{
    struct parser ahead = *parser;
    if (char_is_digit(peek(&ahead)) || !take_word(&ahead).len)
        return false;
    while (take_word(&ahead).len)
        continue;
    while (take(&ahead, "*"))
        continue;
    *type = str_trim(str_between(parser->text.ptr, ahead.text.ptr));
    if (!take(&ahead, ")"))
        return false;
    /* "(name) - 1" is a subtraction, unless the name is plainly a type. */
    char next = peek(&ahead);
    bool is_type = str_find_char(*type, ' ') || str_find_char(*type, '*') ||
                   trace_type_size(*type, parser->out->fields->long_size);
    if (!char_is_word(next) && !char_is_one_of(next, is_type ? "(\"'~!-" : "(\"'~"))
        return false;
    parser->text = ahead.text;
    return true;
}

static bool add_cast(struct parser *parser, struct str type)
{
    bool is_pointer = str_drop(&type, STR("*"));
    unsigned size = trace_type_size(type, parser->out->fields->long_size);
    bool narrows = !is_pointer && size && size < sizeof(uint64_t);
    uint64_t mask = narrows ? (UINT64_C(1) << size * CHAR_BIT) - 1 : UINT64_MAX;
    struct trace_node *operand = last_node(parser);
    if (operand->kind == TRACE_NUMBER) {
        operand->number &= mask;
        return true;
    }
    return add(parser, (struct trace_node){
                           TRACE_CAST,
                           {last_index(parser)},
                           .number = mask,
                           .field = operand->field,
                           .element_size = is_pointer && size ? size : operand->element_size,
                       });
}

/* NOLINTBEGIN(misc-no-recursion): the depth is bounded by MOST_NESTING. */

static bool parse_choice(struct parser *parser);
static bool parse_unary(struct parser *parser);

static bool parse_nested(struct parser *parser, bool (*parse)(struct parser *))
{
    bool ok = ++parser->nesting <= MOST_NESTING && parse(parser);
    parser->nesting--;
    return ok;
}

static bool parse_operand(struct parser *parser, uint32_t *index, const char *closing_token)
{
    if (!parse_nested(parser, parse_choice))
        return false;
    *index = last_index(parser);
    return take(parser, closing_token);
}

/* After "{": '0x10, "NAME" }'. A row whose value is an unexpanded name can match nothing. */
static bool parse_label(struct parser *parser)
{
    struct trace_expressions *out = parser->out;
    size_t node_count = out->nodes.count;
    uint32_t value, text;
    if (!parse_operand(parser, &value, ",") || !parse_operand(parser, &text, "}"))
        return false;
    const struct trace_node *nodes = out->nodes.items;
    if (nodes[value].kind == TRACE_NUMBER && nodes[text].kind == TRACE_STRING)
        array_push(&out->labels, (struct trace_label){nodes[value].number, nodes[text].text});
    out->nodes.count = node_count;
    return out->labels.count <= MOST_LABELS;
}

static bool parse_table(struct parser *parser, struct trace_node *node)
{
    if (!parse_operand(parser, &node->operands[0], ","))
        return false;
    if (node->kind == TRACE_FLAGS &&
        (!trace_take_string(parser->out, &parser->text, &node->text) || !take(parser, ",")))
        return false;
    node->first_label = (uint32_t)parser->out->labels.count;
    while (take(parser, "{")) {
        if (!parse_label(parser))
            return false;
        if (!take(parser, ","))
            break;
    }
    node->label_count = (uint32_t)parser->out->labels.count - node->first_label;
    return take(parser, ")");
}

/* "REC->bytes, count)", with ", element_size" too for an array. */
static bool parse_dump_arguments(struct parser *parser, struct trace_node *node)
{
    bool is_array = node->kind == TRACE_ARRAY;
    return parse_operand(parser, &node->operands[0], ",") && last_node(parser)->field &&
           parse_operand(parser, &node->operands[1], is_array ? "," : ")") &&
           (!is_array || parse_operand(parser, &node->operands[2], ")"));
}

static bool parse_helper(struct parser *parser, enum trace_node_kind kind)
{
    struct trace_node node = {kind};
    switch (kind) {
    case TRACE_FLAGS:
    case TRACE_SYMBOLIC:
        return parse_table(parser, &node) && add(parser, node);
    case TRACE_HEX:
    case TRACE_HEX_STRING:
    case TRACE_ARRAY:
        return parse_dump_arguments(parser, &node) && add(parser, node);
    default:
        return parse_field(parser, kind) && take(parser, ")");
    }
}

/* After "name(". */
static bool parse_call(struct parser *parser, struct str name)
{
    uint32_t index;
    if (str_equal(name, STR("sizeof")))
        return parse_sizeof(parser);
    if (str_equal(name, STR("__builtin_expect")))
        return parse_operand(parser, &index, ",") && take_word(parser).len && take(parser, ")");
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        if (str_equal(name, str_from(helpers[i].name)))
            return parse_helper(parser, helpers[i].kind);
    return false;
}

static bool parse_primary(struct parser *parser)
{
    uint32_t index;
    struct str text;
    if (take(parser, "REC->") || take(parser, "(REC)->"))
        return parse_field(parser, TRACE_FIELD);
    if (take(parser, "(")) {
        if (take_cast_type(parser, &text))
            return parse_nested(parser, parse_unary) && add_cast(parser, text);
        return parse_operand(parser, &index, ")");
    }
    if (take(parser, "'"))
        return parse_character(parser);
    if (peek(parser) == '"')
        return trace_take_string(parser->out, &parser->text, &text) &&
               add(parser, (struct trace_node){TRACE_STRING, .text = text});

    struct str word = take_word(parser);
    if (!word.len)
        return false;
    if (char_is_digit(*word.ptr))
        return parse_number(parser, word);
    return take(parser, "(") ? parse_call(parser, word) : parse_name(parser, word);
}

/* Parses the operand of a unary operator, as the right one of `constant kind operand`. */
static bool parse_as_binary(struct parser *parser, uint64_t constant, enum trace_node_kind kind)
{
    if (!add_number(parser, constant))
        return false;
    uint32_t left = last_index(parser);
    return parse_nested(parser, parse_unary) && add_binary(parser, kind, left);
}

static bool parse_unary(struct parser *parser)
{
    if (take(parser, "-"))
        return parse_as_binary(parser, 0, TRACE_SUBTRACT);
    if (take(parser, "+"))
        return parse_as_binary(parser, 0, TRACE_ADD);
    if (take(parser, "!"))
        return parse_as_binary(parser, 0, TRACE_EQUAL);
    if (take(parser, "~"))
        return parse_as_binary(parser, UINT64_MAX, TRACE_BIT_XOR);
    if (!parse_primary(parser))
        return false;
    struct trace_node element = {TRACE_INDEX, {last_index(parser)}};
    return !take(parser, "[") ||
           (last_node(parser)->field && parse_operand(parser, &element.operands[1], "]") &&
            add(parser, element));
}

static const struct binary_operator *peek_operator(struct parser *parser)
{
    if (!char_is_one_of(peek(parser), "|&^=!<>+-*/%"))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(binary_operators); i++)
        if (str_starts(parser->text, str_from(binary_operators[i].token)))
            return &binary_operators[i];
    return NULL;
}

/* Takes operators that bind more tightly than `precedence`. */
static bool parse_binary(struct parser *parser, unsigned precedence)
{
    if (!parse_unary(parser))
        return false;
    for (const struct binary_operator *next;
         (next = peek_operator(parser)) && next->precedence > precedence;) {
        uint32_t left = last_index(parser);
        take(parser, next->token);
        if (!parse_binary(parser, next->precedence) || !add_binary(parser, next->kind, left))
            return false;
    }
    return true;
}

static bool parse_choice(struct parser *parser)
{
    if (!parse_binary(parser, 0))
        return false;
    struct trace_node choice = {TRACE_CHOICE, {last_index(parser)}};
    return !take(parser, "?") ||
           (parse_operand(parser, &choice.operands[1], ":") &&
            parse_operand(parser, &choice.operands[2], "") && add(parser, choice));
}

/* NOLINTEND(misc-no-recursion) */

bool trace_expression_parse(struct trace_expressions *expressions, struct str *text, uint32_t *root)
{
    struct parser parser = {expressions, *text};
    bool ok = parse_operand(&parser, root, "");
    *text = parser.text;
    return ok;
}

void trace_expressions_deinit(struct trace_expressions *expressions)
{
    array_deinit(&expressions->nodes);
    array_deinit(&expressions->labels);
    arena_deinit(&expressions->strings);
}
