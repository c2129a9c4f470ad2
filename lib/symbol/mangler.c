/*
 * The grammar is that of the Itanium C++ ABI, with two shortcuts. There are no back references. And
 * since the demangler prints an identifier ("4Oven") whatever it holds, finished text is passed as
 * one: an operator, the function around a local class, or a type of which DWARF has only the name.
 *
 * Types nest without limit, so a name is written by working through a stack of steps. A step either
 * writes text, or plans the steps for its parts, in the order in which they are written.
 */
#include "symbol/mangler.h"

#include "built_in.h"
#include "symbol/demangle.h"
#include "symbol/type_spelling.h"
#include "symbol/unnamed_types.h"

#define LONGEST_NAME (64 * KIB)
#define MOST_STEPS 100000

enum action {
    WRITE_TEXT,
    WRITE_TYPE, /* that the DIE has */
    WRITE_UNQUALIFIED_TYPE,
    WRITE_PATH,     /* of a namespace, class or function: its scopes, then itself */
    DEMANGLE_SINCE, /* turns the function that was just written into an identifier */
    REMEMBER_SINCE, /* keeps what was just written as the DIE's path */
};

struct step {
    enum action action;
    Dwarf_Die die;
    size_t start, len; /* in `texts` for WRITE_TEXT, otherwise in `out` */
};

struct mangler {
    struct die_parents parents;
    struct table paths, names; /* from the address of a DIE to a string in the arena */
    struct arena arena;

    /* For the name in hand. */
    Dwarf_Die unit; /* of the code */
    ARRAY(struct step) steps;
    struct buffer texts, out;
};

struct mangler *mangler_create(void)
{
    return memory_new(struct mangler);
}

void mangler_destroy(struct mangler *mangler)
{
    if (!mangler)
        return;
    die_parents_deinit(&mangler->parents);
    table_deinit(&mangler->paths);
    table_deinit(&mangler->names);
    arena_deinit(&mangler->arena);
    array_deinit(&mangler->steps);
    buffer_deinit(&mangler->texts);
    buffer_deinit(&mangler->out);
    free(mangler);
}

static void plan(struct mangler *mangler, enum action action, const Dwarf_Die *die)
{
    array_push(&mangler->steps, (struct step){action, *die, mangler->out.len});
}

/* Plans to write what was added to `texts` from `start` on. */
static void plan_text_since(struct mangler *mangler, size_t start)
{
    array_push(&mangler->steps, (struct step){WRITE_TEXT, {0}, start, mangler->texts.len - start});
}

static void plan_text(struct mangler *mangler, const char *text)
{
    size_t start = mangler->texts.len;
    buffer_add_text(&mangler->texts, text);
    plan_text_since(mangler, start);
}

static void plan_number(struct mangler *mangler, uint64_t number)
{
    size_t start = mangler->texts.len;
    buffer_add_decimal(&mangler->texts, number, 0, ' ');
    plan_text_since(mangler, start);
}

static void add_identifier(struct buffer *out, struct str text)
{
    /* A digit would be taken for a part of the length. */
    if (!text.len || char_is_digit(*text.ptr))
        text = STR("?");
    buffer_add_decimal(out, text.len, 0, ' ');
    buffer_add_str(out, text);
}

static void plan_identifier(struct mangler *mangler, struct str text)
{
    size_t start = mangler->texts.len;
    add_identifier(&mangler->texts, text);
    plan_text_since(mangler, start);
}

/* Plans a template argument that is known only as text. */
static void plan_spelled_argument(struct mangler *mangler, struct str text)
{
    uint64_t number;
    if (str_to_decimal(text, &number)) {
        plan_text(mangler, "Li");
        plan_number(mangler, number);
        plan_text(mangler, "E");
        return;
    }
    SCOPED_BUFFER(respelled);
    spelling_add_as_demangled(&respelled, text);
    plan_identifier(mangler, buffer_str(&respelled));
}

static void plan_value(struct mangler *mangler, Dwarf_Die *argument, Dwarf_Attribute *constant)
{
    /* A negative value is always in the signed form. */
    Dwarf_Word value = 0;
    dwarf_formudata(constant, &value);
    unsigned form = dwarf_whatform(constant);
    bool is_negative = (form == DW_FORM_sdata || form == DW_FORM_implicit_const) &&
                       dwarf_formsdata(constant, (Dwarf_Sword *)&value) == 0 && value > INT64_MAX;
    plan_text(mangler, "L");
    plan(mangler, WRITE_UNQUALIFIED_TYPE, argument);
    plan_text(mangler, is_negative ? "n" : "");
    plan_number(mangler, is_negative ? -value : value);
    plan_text(mangler, "E");
}

/* `text` is how the argument is spelled in the name, and may be empty. */
static void plan_argument(struct mangler *mangler, Dwarf_Die *argument, struct str text)
{
    Dwarf_Attribute attribute;
    const char *template_name =
        dwarf_formstring(dwarf_attr(argument, DW_AT_GNU_template_name, &attribute));
    if (die_tag(argument) == DW_TAG_template_type_parameter)
        plan(mangler, WRITE_TYPE, argument);
    else if (dwarf_attr(argument, DW_AT_const_value, &attribute))
        plan_value(mangler, argument, &attribute);
    else
        plan_spelled_argument(mangler, template_name && !text.len ? str_from(template_name) : text);
}

/* Appends the template arguments that have DIEs. Returns whether the last is an empty pack. */
static bool list_arguments(Dwarf_Die *die, die_list *arguments)
{
    bool ends_empty = false;
    die_list parameters = {0};
    die_list_template_parameters(die, &parameters);
    array_each (parameter, &parameters) {
        bool is_pack = die_tag(parameter) == DW_TAG_GNU_template_parameter_pack;
        ends_empty = is_pack && !die_first_child(parameter).addr;
        if (!is_pack)
            array_push(arguments, *parameter);
        die_each_child (member, parameter)
            array_push(arguments, member);
    }
    array_deinit(&parameters);
    return ends_empty;
}

static size_t count_arguments(struct str spelled)
{
    size_t count = 0;
    for (; spelled.len; count++)
        spelling_take_argument(&spelled);
    return count;
}

/* A type unit has only a copy of a lambda, which cannot be told from the others of its function. */
static bool are_arguments_complete(Dwarf_Die *die, const die_list *arguments, struct str spelled)
{
    Dwarf_Die unit;
    return arguments->count >= count_arguments(spelled) &&
           !(dwarf_diecu(die, &unit, NULL, NULL) && die_tag(&unit) == DW_TAG_type_unit &&
             str_find(spelled, STR("<lambda")));
}

/* Finds the argument of that spelling among those of the class's first base, or of its base. */
static bool find_argument_in_bases(Dwarf_Die type, struct str text, Dwarf_Die *argument)
{
    bool found = false;
    die_list arguments = {0};
    for (size_t hops = 0; !found && hops < DIE_MOST_HOPS; hops++) {
        type = die_first_child(&type);
        if (die_tag(&type) != DW_TAG_inheritance)
            break;
        type = die_bare_type(&type).die;
        if (!type.addr)
            break;
        die_follow(&type, DW_AT_signature);
        struct str name = die_name(&type), spelled = STR("");
        spelling_drop_arguments(&name, &spelled);
        arguments.count = 0;
        list_arguments(&type, &arguments);
        bool is_complete = are_arguments_complete(&type, &arguments, spelled);
        for (size_t i = 0; is_complete && !found && i < arguments.count; i++) {
            found = str_equal(spelling_take_argument(&spelled), text);
            *argument = arguments.items[i];
        }
    }
    array_deinit(&arguments);
    return found;
}

/*
 * The name leaves out default arguments, and does not tell lambdas apart, so DIEs are better. But
 * gcc writes none for a class that is only declared, or for a parameter that has no name.
 */
static void plan_arguments(struct mangler *mangler, Dwarf_Die *die, struct str spelled)
{
    die_list arguments = {0};
    bool ends_empty = list_arguments(die, &arguments);
    bool is_complete = are_arguments_complete(die, &arguments, spelled);
    plan_text(mangler, "I");
    for (size_t i = 0; is_complete ? i < arguments.count : spelled.len > 0; i++) {
        struct str text = spelling_take_argument(&spelled);
        Dwarf_Die inherited;
        if (is_complete)
            plan_argument(mangler, &arguments.items[i], text);
        else if (find_argument_in_bases(*die, text, &inherited))
            plan_argument(mangler, &inherited, text);
        else
            plan_spelled_argument(mangler, text);
    }
    /* The demangler spaces its brackets differently after an empty pack. */
    plan_text(mangler, is_complete && ends_empty ? "JEE" : "E");
    array_deinit(&arguments);
}

/* A parameter's own qualifiers are no part of a signature. */
static void plan_parameter(struct mangler *mangler, Dwarf_Die *parameter)
{
    if (die_tag(parameter) == DW_TAG_unspecified_parameters)
        plan_text(mangler, "z");
    else
        plan(mangler, WRITE_UNQUALIFIED_TYPE, parameter);
}

static void plan_parameters(struct mangler *mangler, Dwarf_Die *function)
{
    die_list parameters = {0};
    die_list_parameters(function, &parameters);
    array_each (parameter, &parameters)
        plan_parameter(mangler, parameter);
    if (!parameters.count)
        plan_text(mangler, "v");
    array_deinit(&parameters);
}

static void plan_qualifiers(struct mangler *mangler, struct bare_type type)
{
    if (type.is_volatile)
        plan_text(mangler, "V");
    if (type.is_const)
        plan_text(mangler, "K");
}

/* Those of a member function are the ones of what `this` points to. */
static void plan_qualifiers_of_this(struct mangler *mangler, Dwarf_Die *function)
{
    die_each_child (child, function) {
        if (die_tag(&child) != DW_TAG_formal_parameter)
            continue;
        Dwarf_Die pointer = die_bare_type(&child).die;
        if (dwarf_hasattr(&child, DW_AT_artificial) && pointer.addr)
            plan_qualifiers(mangler, die_bare_type(&pointer));
        break;
    }
}

static const char *reference_qualifier(Dwarf_Die *function)
{
    if (dwarf_hasattr(function, DW_AT_reference))
        return "R";
    return dwarf_hasattr(function, DW_AT_rvalue_reference) ? "O" : "";
}

static void plan_function_type(struct mangler *mangler, Dwarf_Die *type)
{
    plan_qualifiers_of_this(mangler, type);
    plan_text(mangler, "F");
    plan(mangler, WRITE_TYPE, type);
    plan_parameters(mangler, type);
    plan_text(mangler, reference_qualifier(type));
    plan_text(mangler, "E");
}

static void plan_array_type(struct mangler *mangler, Dwarf_Die *type)
{
    die_each_child (dimension, type) {
        Dwarf_Attribute bound;
        Dwarf_Word value;
        plan_text(mangler, dwarf_hasattr(type, DW_AT_GNU_vector) ? "Dv" : "A");
        if (dwarf_formudata(dwarf_attr(&dimension, DW_AT_upper_bound, &bound), &value) == 0)
            plan_number(mangler, value + 1);
        else if (dwarf_formudata(dwarf_attr(&dimension, DW_AT_count, &bound), &value) == 0)
            plan_number(mangler, value);
        plan_text(mangler, "_");
    }
    plan(mangler, WRITE_TYPE, type);
}

static void plan_class_type(struct mangler *mangler, Dwarf_Die *type)
{
    plan_text(mangler, "N");
    plan(mangler, WRITE_PATH, type);
    plan_text(mangler, "E");
}

static void plan_type(struct mangler *mangler, Dwarf_Die type)
{
    int tag = die_tag(&type);
    if (!type.addr) {
        plan_text(mangler, "v");
    } else if (die_is_class(&type)) {
        plan_class_type(mangler, &type);
    } else if (die_pointer_letter(&type)) {
        plan_text(mangler, (char[]){die_pointer_letter(&type), '\0'});
        plan(mangler, WRITE_TYPE, &type);
    } else if (tag == DW_TAG_ptr_to_member_type) {
        Dwarf_Die owner = type;
        die_follow(&owner, DW_AT_containing_type);
        plan_text(mangler, "M");
        plan_class_type(mangler, &owner);
        plan(mangler, WRITE_TYPE, &type);
    } else if (tag == DW_TAG_subroutine_type) {
        plan_function_type(mangler, &type);
    } else if (tag == DW_TAG_array_type) {
        plan_array_type(mangler, &type);
    } else if (spelling_mangle_builtin(die_name(&type))) {
        plan_text(mangler, spelling_mangle_builtin(die_name(&type)));
    } else {
        plan_identifier(mangler, die_name(&type));
    }
}

static void plan_lambda_parameters(struct mangler *mangler, Dwarf_Die *call_operator)
{
    lambda_parameters parameters = {0};
    lambda_list_parameters(call_operator, &parameters);
    array_each (parameter, &parameters) {
        if (*parameter->generic_type)
            plan_text(mangler, parameter->generic_type);
        else
            plan_parameter(mangler, &parameter->die);
    }
    if (!parameters.count)
        plan_text(mangler, "v");
    array_deinit(&parameters);
}

static void plan_unnamed_type(struct mangler *mangler, Dwarf_Die *type, Dwarf_Die *scope)
{
    struct unnamed_type identity = unnamed_type_identify(type, scope, &mangler->unit);
    if (identity.typedef_name.len) {
        plan_identifier(mangler, identity.typedef_name);
        return;
    }
    if (identity.variable.len)
        plan_identifier(mangler, identity.variable);
    plan_text(mangler, identity.is_lambda ? "Ul" : "Ut");
    if (identity.is_lambda) {
        plan_lambda_parameters(mangler, &identity.call_operator);
        plan_text(mangler, "E");
    }
    if (identity.number)
        plan_number(mangler, identity.number - 1);
    plan_text(mangler, "_");
}

/* Returns whether it is a template. */
static bool plan_own_name(struct mangler *mangler, Dwarf_Die *die)
{
    struct str name = die_name(die), arguments;
    bool is_template = spelling_drop_arguments(&name, &arguments);
    plan_identifier(mangler, name);
    if (is_template)
        plan_arguments(mangler, die, arguments);
    return is_template;
}

static bool is_conversion(struct str name)
{
    if (!str_take(&name, STR("operator ")))
        return false;
    name = str_take_until(&name, '<');
    name = str_take_word(&name);
    str_drop(&name, STR("[]"));
    return !str_equal(name, STR("new")) && !str_equal(name, STR("delete")) &&
           !str_equal(name, STR("co_await"));
}

static void plan_function(struct mangler *mangler, Dwarf_Die *function)
{
    Dwarf_Die declaration = die_declaration(*function), scope;
    bool has_scope = die_parents_find_scope(&mangler->parents, &declaration, &scope);
    /* What stands in for a class that is in a type unit leaves out its members' parameters. */
    bool is_abridged = has_scope && dwarf_hasattr(&scope, DW_AT_signature);
    Dwarf_Die prototype = is_abridged ? die_definition(*function) : declaration;
    bool is_template = false;
    plan_text(mangler, "_ZN");
    plan_qualifiers_of_this(mangler, &prototype);
    plan_text(mangler, reference_qualifier(&declaration));
    if (has_scope)
        plan(mangler, WRITE_PATH, &scope);
    if (is_conversion(die_name(&declaration))) {
        plan_text(mangler, "cv");
        plan(mangler, WRITE_TYPE, &declaration);
    } else {
        is_template = plan_own_name(mangler, &declaration);
    }
    /* A template has a return type, which is never shown. */
    plan_text(mangler, is_template ? "Ev" : "E");
    plan_parameters(mangler, &prototype);
}

/* main, and what is extern "C". Any other function that is external has a linkage name. */
static bool has_c_linkage(struct mangler *mangler, Dwarf_Die *declaration)
{
    Dwarf_Die scope;
    return dwarf_hasattr(declaration, DW_AT_external) &&
           !str_find_char(die_name(declaration), '<') &&
           (!die_parents_find_scope(&mangler->parents, declaration, &scope) ||
            die_tag(&scope) == DW_TAG_namespace);
}

static void plan_enclosing_function(struct mangler *mangler, Dwarf_Die *function)
{
    Dwarf_Die declaration = die_declaration(*function);
    const char *linkage_name = die_linkage_name(function);
    if (linkage_name)
        plan_text(mangler, linkage_name);
    else if (has_c_linkage(mangler, &declaration))
        plan_text(mangler, dwarf_diename(function) ? dwarf_diename(function) : "");
    else
        plan_function(mangler, function);
    plan(mangler, DEMANGLE_SINCE, function);
}

/* The few classes that the ABI abbreviates are shown by their typedefs. NULL for others. */
static const char *abbreviation_in_std(struct str name)
{
    static const char *const classes[][2] = {
        {"basic_ostream<char, std::char_traits<char> >", "7ostream"},
        {"basic_istream<char, std::char_traits<char> >", "7istream"},
        {"basic_iostream<char, std::char_traits<char> >", "8iostream"},
    };
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (str_equal(name, str_from(classes[i][0])))
            return classes[i][1];
    return NULL;
}

static void plan_class_or_namespace(struct mangler *mangler, Dwarf_Die die)
{
    die_follow(&die, DW_AT_signature);
    Dwarf_Die declaration = die_declaration(die), scope = {0};
    if (die_parents_find_scope(&mangler->parents, &declaration, &scope))
        plan(mangler, WRITE_PATH, &scope);
    else
        dwarf_diecu(&declaration, &scope, NULL, NULL);

    struct str name = die_name(&die);
    if (abbreviation_in_std(name) && die_tag(&scope) == DW_TAG_namespace &&
        str_equal(die_name(&scope), STR("std")))
        plan_text(mangler, abbreviation_in_std(name));
    else if (name.len)
        plan_own_name(mangler, &die);
    else if (die_tag(&die) == DW_TAG_namespace)
        plan_identifier(mangler, STR("(anonymous namespace)"));
    else if (dwarf_hasattr(&die, DW_AT_signature))
        plan_identifier(mangler, STR("?")); /* its type unit is missing */
    else
        plan_unnamed_type(mangler, &die, &scope);
}

static void plan_path(struct mangler *mangler, Dwarf_Die *die)
{
    const char *known = table_get(&mangler->paths, (uintptr_t)die->addr).pointer;
    if (known) {
        buffer_add_text(&mangler->out, known);
        return;
    }
    if (die_tag(die) == DW_TAG_subprogram)
        plan_enclosing_function(mangler, die);
    else
        plan_class_or_namespace(mangler, *die);
    plan(mangler, REMEMBER_SINCE, die);
}

static void demangle_since(struct buffer *out, size_t start)
{
    SCOPED_BUFFER(text);
    demangle_add(&text, buffer_cstr(out) + start, true);
    out->len = start;
    add_identifier(out, buffer_str(&text));
}

static char *keep_since(struct mangler *mangler, size_t start)
{
    return (char *)arena_copy(&mangler->arena, str_skip(buffer_str(&mangler->out), start)).ptr;
}

static void take_step(struct mangler *mangler, struct step step)
{
    switch (step.action) {
    case WRITE_TEXT:
        buffer_add(&mangler->out, mangler->texts.bytes + step.start, step.len);
        break;
    case WRITE_TYPE:
    case WRITE_UNQUALIFIED_TYPE: {
        struct bare_type type = die_bare_type(&step.die);
        if (step.action == WRITE_TYPE)
            plan_qualifiers(mangler, type);
        plan_type(mangler, type.die);
        break;
    }
    case WRITE_PATH:
        plan_path(mangler, &step.die);
        break;
    case DEMANGLE_SINCE:
        demangle_since(&mangler->out, step.start);
        break;
    case REMEMBER_SINCE:
        table_put(&mangler->paths, (uintptr_t)step.die.addr,
                  TABLE_POINTER(keep_since(mangler, step.start)));
        break;
    }
}

/* Puts the steps that were just planned, from `first` on, in the order for a stack. */
static void reverse_steps(struct mangler *mangler, size_t first)
{
    struct step *steps = mangler->steps.items;
    for (size_t end = mangler->steps.count; first + 1 < end; first++, end--) {
        struct step earlier = steps[first];
        steps[first] = steps[end - 1];
        steps[end - 1] = earlier;
    }
}

static bool write_function(struct mangler *mangler, Dwarf_Die *function)
{
    mangler->steps.count = mangler->texts.len = mangler->out.len = 0;
    plan_function(mangler, function);
    for (size_t taken = 0, first = 0; mangler->steps.count; taken++) {
        if (taken + mangler->steps.count > MOST_STEPS || mangler->out.len > LONGEST_NAME)
            return false;
        reverse_steps(mangler, first);
        first = --mangler->steps.count;
        take_step(mangler, mangler->steps.items[first]);
    }
    return true;
}

/* Not dwarf_srclang(), which may open the file that a skeleton unit names. */
static Dwarf_Attribute *unit_attribute(Dwarf_Die *die, unsigned name, Dwarf_Attribute *result)
{
    Dwarf_Die unit;
    return dwarf_attr(dwarf_diecu(die, &unit, NULL, NULL), name, result);
}

static bool is_cxx(Dwarf_Die *declaration, Dwarf_Die *function)
{
    enum {
        LANGUAGE_CXX_17 = 0x2a,
        LANGUAGE_CXX_20 = 0x2b
    };
    /* With LTO the code is in a unit of mixed languages. The units that dwz makes have none. */
    Dwarf_Attribute attribute;
    Dwarf_Word language = 0;
    if (unit_attribute(declaration, DW_AT_language, &attribute) ||
        unit_attribute(function, DW_AT_language, &attribute))
        dwarf_formudata(&attribute, &language);
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == LANGUAGE_CXX_17 || language == LANGUAGE_CXX_20;
}

/* With -g1 or -gline-tables-only every function is at the top of its unit, and has no children. */
static bool has_more_than_a_name(struct mangler *mangler, Dwarf_Die *declaration)
{
    Dwarf_Die scope;
    return die_first_child(declaration).addr ||
           die_parents_find_scope(&mangler->parents, declaration, &scope);
}

const char *mangler_name(struct mangler *mangler, Dwarf_Die *function)
{
    Dwarf_Die declaration = die_declaration(*function);
    if (!HAS_DEMANGLE || !is_cxx(&declaration, function) ||
        !dwarf_diecu(function, &mangler->unit, NULL, NULL))
        return NULL;
    const char *name = table_get(&mangler->names, (uintptr_t)declaration.addr).pointer;
    if (!name) {
        if (!die_name(&declaration).len || !has_more_than_a_name(mangler, &declaration) ||
            has_c_linkage(mangler, &declaration) || !write_function(mangler, function))
            mangler->out.len = 0;
        char *kept = keep_since(mangler, 0);
        table_add(&mangler->names, (uintptr_t)declaration.addr, TABLE_POINTER(kept));
        name = kept;
    }
    return *name ? name : NULL;
}
