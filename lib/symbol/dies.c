#include "symbol/dies.h"

/* The bytes of a DIE and all that is below it. */
struct span {
    uint64_t start, end;
};

struct spans {
    size_t count;
    struct span items[];
};

bool die_follow(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute reference;
    Dwarf_Die target;
    if (!die->addr || !dwarf_attr(die, attribute, &reference) ||
        !dwarf_formref_die(&reference, &target))
        return false;
    *die = target;
    return true;
}

Dwarf_Die die_definition(Dwarf_Die die)
{
    for (size_t hops = 0; hops < DIE_MOST_HOPS; hops++)
        if (!die_follow(&die, DW_AT_abstract_origin))
            break;
    return die;
}

Dwarf_Die die_declaration(Dwarf_Die die)
{
    for (size_t hops = 0; hops < DIE_MOST_HOPS; hops++)
        if (!die_follow(&die, DW_AT_abstract_origin) && !die_follow(&die, DW_AT_specification))
            break;
    return die;
}

struct str die_name(Dwarf_Die *die)
{
    const char *name = die->addr ? dwarf_diename(die) : NULL;
    return name ? str_from(name) : STR("");
}

const char *die_linkage_name(Dwarf_Die *die)
{
    Dwarf_Attribute name;
    bool found = dwarf_attr_integrate(die, DW_AT_linkage_name, &name) ||
                 dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &name);
    return found ? dwarf_formstring(&name) : NULL;
}

bool die_is_class(Dwarf_Die *die)
{
    int tag = die_tag(die);
    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type;
}

char die_pointer_letter(Dwarf_Die *type)
{
    switch (die_tag(type)) {
    case DW_TAG_pointer_type:
        return 'P';
    case DW_TAG_reference_type:
        return 'R';
    case DW_TAG_rvalue_reference_type:
        return 'O';
    default:
        return 0;
    }
}

struct bare_type die_bare_type(Dwarf_Die *typed)
{
    struct bare_type type = {*typed};
    for (size_t hops = 0; hops < DIE_MOST_HOPS && die_follow(&type.die, DW_AT_type); hops++) {
        int tag = dwarf_tag(&type.die);
        if (tag == DW_TAG_const_type)
            type.is_const = true;
        else if (tag == DW_TAG_volatile_type)
            type.is_volatile = true;
        else if (tag != DW_TAG_typedef && tag != DW_TAG_restrict_type)
            return type;
    }
    type.die = (Dwarf_Die){0};
    return type;
}

void die_list_parameters(Dwarf_Die *function, die_list *parameters)
{
    die_each_child (child, function) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_formal_parameter && !dwarf_hasattr(&child, DW_AT_artificial)) ||
            tag == DW_TAG_unspecified_parameters)
            array_push(parameters, child);
        if (tag == DW_TAG_GNU_formal_parameter_pack) {
            die_each_child (member, &child)
                array_push(parameters, member);
        }
    }
}

void die_list_template_parameters(Dwarf_Die *die, die_list *parameters)
{
    struct str first_name = STR("");
    die_each_child (child, die) {
        int tag = dwarf_tag(&child);
        if (tag != DW_TAG_template_type_parameter && tag != DW_TAG_template_value_parameter &&
            tag != DW_TAG_GNU_template_template_param && tag != DW_TAG_GNU_template_parameter_pack)
            continue;
        /* gcc lists those of a generic lambda twice. */
        if (first_name.len && str_equal(die_name(&child), first_name))
            return;
        first_name = first_name.len ? first_name : die_name(&child);
        array_push(parameters, child);
    }
}

/* Of the children that have children. */
static const struct spans *spans_below(struct die_parents *parents, Dwarf_Die *parent)
{
    struct spans *spans = table_get(&parents->spans, (uintptr_t)parent->addr).pointer;
    if (spans)
        return spans;
    ARRAY(struct span) found = {0};
    die_each_child (child, parent) {
        if (found.count && array_last(&found).end == UINT64_MAX)
            array_last(&found).end = (uintptr_t)child.addr;
        if (dwarf_haschildren(&child) > 0)
            array_push(&found, (struct span){(uintptr_t)child.addr, UINT64_MAX});
    }
    spans = arena_alloc(&parents->arena, sizeof *spans + found.count * sizeof *spans->items);
    spans->count = found.count;
    if (found.count)
        memcpy(spans->items, found.items, found.count * sizeof *spans->items);
    array_deinit(&found);
    table_add(&parents->spans, (uintptr_t)parent->addr, TABLE_POINTER(spans));
    return spans;
}

bool die_parents_find_scope(struct die_parents *parents, Dwarf_Die *die, Dwarf_Die *scope)
{
    const uint64_t wanted = (uintptr_t)die->addr;
    bool found = false;
    Dwarf_Die at;
    if (!dwarf_diecu(die, &at, NULL, NULL))
        return false;
    for (;;) {
        const struct spans *spans = spans_below(parents, &at);
        size_t after = array_upper_bound(spans, wanted - 1);
        if (!after || wanted >= spans->items[after - 1].end)
            return found;
        char *child = (char *)die->addr - (wanted - spans->items[after - 1].start);
        at = (Dwarf_Die){.addr = child, .cu = die->cu};
        int tag = dwarf_tag(&at);
        if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || die_is_class(&at)) {
            *scope = at;
            found = true;
        }
    }
}

void die_parents_deinit(struct die_parents *parents)
{
    table_deinit(&parents->spans);
    arena_deinit(&parents->arena);
}
