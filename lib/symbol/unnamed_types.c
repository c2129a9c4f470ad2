#include "symbol/unnamed_types.h"

#include <stdio.h>

/* Makes `parameter` the generic one of that index, if its type is built on `argument`. */
static bool make_generic(struct lambda_parameter *parameter, Dwarf_Die *argument, size_t index)
{
    struct bare_type wanted = die_bare_type(argument), type = die_bare_type(&parameter->die);
    char around[DIE_MOST_HOPS + 1] = "";
    size_t len = 0;
    /* Only auto&& makes the argument a reference. */
    if (die_pointer_letter(&wanted.die) == 'R')
        around[len++] = 'O';
    while (type.die.addr != wanted.die.addr) {
        if (len + 2 > DIE_MOST_HOPS || !die_pointer_letter(&type.die))
            return false;
        around[len++] = die_pointer_letter(&type.die);
        type = die_bare_type(&type.die);
        if (type.is_const && !(type.die.addr == wanted.die.addr && wanted.is_const))
            around[len++] = 'K';
    }
    /* The first is T_, and the second T0_. */
    snprintf(parameter->generic_type, sizeof parameter->generic_type, "%sT%.*u_", around, index > 0,
             index ? (unsigned)index - 1 : 0);
    return true;
}

/* `auto...` stands for all the parameters from `first` on, of which there may be none. */
static void make_pack(lambda_parameters *parameters, size_t first, Dwarf_Die *pack, size_t index)
{
    size_t members = 0;
    struct lambda_parameter sample = {0}, whole = {0};
    Dwarf_Die argument;
    die_each_child (member, pack)
        members++;
    if (members > parameters->count - first)
        return;
    parameters->count -= members;
    if (members && dwarf_child(pack, &argument) == 0) {
        sample = parameters->items[parameters->count];
        make_generic(&sample, &argument, index);
    }
    snprintf(whole.generic_type, sizeof whole.generic_type, "Dp%.29s",
             *sample.generic_type ? sample.generic_type : "OT_");
    array_push(parameters, whole);
}

void lambda_list_parameters(Dwarf_Die *call_operator, lambda_parameters *parameters)
{
    size_t next = parameters->count;
    die_list declared = {0};
    die_list_parameters(call_operator, &declared);
    array_each (die, &declared)
        array_push(parameters, (struct lambda_parameter){*die});

    declared.count = 0;
    die_list_template_parameters(call_operator, &declared);
    for (size_t index = 0; index < declared.count; index++) {
        Dwarf_Die *argument = &declared.items[index];
        if (die_tag(argument) == DW_TAG_GNU_template_parameter_pack) {
            make_pack(parameters, next, argument, index);
            break;
        }
        size_t at = next;
        while (at < parameters->count && !make_generic(&parameters->items[at], argument, index))
            at++;
        next = at < parameters->count ? at + 1 : next;
    }
    array_deinit(&declared);
}

static uint64_t hash_type(uint64_t hash, Dwarf_Die *typed)
{
    struct bare_type type = die_bare_type(typed);
    for (size_t hops = 0; hops < DIE_MOST_HOPS && type.die.addr; hops++) {
        int tag = die_tag(&type.die);
        if (tag == DW_TAG_base_type || die_is_class(&type.die))
            return hash_continue(hash, &type.die.addr, sizeof type.die.addr);
        type = die_bare_type(&type.die);
        const int level[] = {tag, type.is_const, type.is_volatile};
        hash = hash_continue(hash, level, sizeof level);
    }
    return hash;
}

static uint64_t hash_signature(Dwarf_Die *call_operator)
{
    lambda_parameters parameters = {0};
    lambda_list_parameters(call_operator, &parameters);
    uint64_t hash = parameters.count;
    array_each (parameter, &parameters) {
        const char *generic = parameter->generic_type;
        hash = *generic ? hash_continue(hash, generic, strlen(generic))
                        : hash_type(hash, &parameter->die);
    }
    array_deinit(&parameters);
    return hash;
}

/* A generic lambda that was never called has no call operator, and then that is left zeroed. */
static bool is_lambda(Dwarf_Die *type, Dwarf_Die *call_operator)
{
    bool found = false;
    *call_operator = (Dwarf_Die){0};
    die_each_child (member, type) {
        if (die_tag(&member) != DW_TAG_subprogram)
            continue;
        struct str name = die_name(&member);
        found |= str_ends(name, STR("<lambda>"));
        if (str_starts(name, STR("operator()")) &&
            (found || dwarf_hasattr(&member, DW_AT_artificial))) {
            *call_operator = member;
            return true;
        }
    }
    return found;
}

/* Line and column, in an order that sorts. 0 if unknown. */
static uint64_t position_of(Dwarf_Die *die)
{
    int line = 0, column = 0;
    dwarf_decl_line(die, &line);
    dwarf_decl_column(die, &column);
    return table_key_of_pair((uint32_t)line, (uint32_t)column);
}

/* The children of `scope`, and at any depth those of its children that have the tag `through`. */
static void list_members(Dwarf_Die *scope, int through, die_list *members)
{
    array_push(members, *scope);
    for (size_t i = 0; i < members->count; i++) {
        Dwarf_Die holder = members->items[i];
        if (i > 0 && die_tag(&holder) != through)
            continue;
        die_each_child (child, &holder)
            array_push(members, child);
    }
    members->items[0] = array_last(members);
    members->count--;
}

/* The variable of that type; or else the last that is declared before it on its line; or none. */
static Dwarf_Die find_variable(die_list *members, Dwarf_Die *lambda)
{
    const uint64_t position = position_of(lambda), line_start = position >> 32 << 32;
    Dwarf_Die *nearest = NULL;
    array_each (member, members) {
        int tag = die_tag(member);
        uint64_t its = tag == DW_TAG_variable || tag == DW_TAG_member ? position_of(member) : 0;
        if (!its || its > position)
            continue;
        if (die_bare_type(member).die.addr == lambda->addr)
            return *member;
        if (its >= line_start && (!nearest || its > position_of(nearest)))
            nearest = member;
    }
    return nearest ? *nearest : (Dwarf_Die){0};
}

/*
 * A lambda's type may have been moved, by dwz or -fdebug-types-section, out of the unit that has
 * its variable. None if several variables have the type, as lambdas that look alike are merged.
 */
static Dwarf_Die find_variable_left_in(Dwarf_Die *unit, Dwarf_Die *lambda)
{
    Dwarf_Die home, variable = {0};
    if (!dwarf_diecu(lambda, &home, NULL, NULL) || die_tag(&home) == DW_TAG_compile_unit)
        return variable;
    size_t count = 0;
    die_list members = {0};
    list_members(unit, DW_TAG_namespace, &members);
    array_each (member, &members) {
        if (die_tag(member) != DW_TAG_variable)
            continue;
        Dwarf_Die type = die_bare_type(member).die;
        die_follow(&type, DW_AT_signature);
        if (type.addr == lambda->addr) {
            variable = *member;
            count++;
        }
    }
    array_deinit(&members);
    return count == 1 ? variable : (Dwarf_Die){0};
}

static struct str find_typedef(die_list *members, const Dwarf_Die *type)
{
    array_each (member, members) {
        Dwarf_Die named = *member;
        if (die_tag(member) == DW_TAG_typedef && die_follow(&named, DW_AT_type) &&
            named.addr == type->addr)
            return die_name(member);
    }
    return STR("");
}

/* How many of its kind lie between the position `from` and `type`. */
static size_t count_earlier(die_list *members, Dwarf_Die *type, struct unnamed_type *identity,
                            uint64_t from, bool by_signature)
{
    by_signature &= identity->is_lambda;
    const uint64_t position = position_of(type);
    const uint64_t signature = by_signature ? hash_signature(&identity->call_operator) : 0;
    size_t count = 0;
    array_each (other, members) {
        if (!die_is_class(other) || dwarf_hasattr(other, DW_AT_name))
            continue;
        /* All that one macro expands to has the same position. */
        uint64_t its = position_of(other);
        bool is_earlier = its < position || (its == position && other->addr < type->addr);
        Dwarf_Die call_operator;
        count += is_earlier && its >= from &&
                 is_lambda(other, &call_operator) == identity->is_lambda &&
                 (!by_signature || hash_signature(&call_operator) == signature);
    }
    return count;
}

/* "GNU C++17 12.2.0 -O2". gcc up to version 12 numbers all the lambdas of a scope together. */
static bool numbers_lambdas_by_signature(Dwarf_Die *unit)
{
    const uint64_t first_gcc_that_does = 13;
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &attribute));
    struct str rest = producer ? str_from(producer) : STR("");
    uint64_t version;
    if (!str_take(&rest, STR("GNU ")))
        return true;
    str_take_until(&rest, ' ');
    return !str_take_decimal(&rest, &version) || version >= first_gcc_that_does;
}

struct unnamed_type unnamed_type_identify(Dwarf_Die *type, Dwarf_Die *scope, Dwarf_Die *unit)
{
    struct unnamed_type identity = {0};
    die_list members = {0};
    list_members(scope, DW_TAG_lexical_block, &members);
    identity.is_lambda = is_lambda(type, &identity.call_operator);
    Dwarf_Die variable = {0};
    if (!identity.is_lambda) {
        identity.typedef_name = find_typedef(&members, type);
    } else if (die_tag(scope) != DW_TAG_subprogram) {
        variable = find_variable(&members, type);
        if (!variable.addr)
            variable = find_variable_left_in(unit, type);
        identity.variable = die_name(&variable);
    }
    if (!identity.typedef_name.len)
        identity.number =
            count_earlier(&members, type, &identity, variable.addr ? position_of(&variable) : 0,
                          numbers_lambdas_by_signature(unit));
    array_deinit(&members);
    return identity;
}
