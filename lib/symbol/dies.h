/* Ways between DWARF's entries (DIEs) that libdw lacks, or has only in a slow form. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

/* Damaged DWARF may refer in circles, so no chain of references is followed further than this. */
#define DIE_MOST_HOPS 16

typedef ARRAY(Dwarf_Die) die_list;

#define die_each_child(child, parent)                                                              \
    for (Dwarf_Die child = die_first_child(parent); child.addr; child = die_next_sibling(&child))

/* The functions here take a zeroed DIE for none. Those of libdw do not. */
static inline int die_tag(Dwarf_Die *die)
{
    return die->addr ? dwarf_tag(die) : DW_TAG_invalid;
}

/* Each is zeroed if there is none. */
static inline Dwarf_Die die_first_child(Dwarf_Die *parent)
{
    Dwarf_Die child;
    return parent->addr && dwarf_child(parent, &child) == 0 ? child : (Dwarf_Die){0};
}

static inline Dwarf_Die die_next_sibling(Dwarf_Die *die)
{
    Dwarf_Die sibling;
    return dwarf_siblingof(die, &sibling) == 0 ? sibling : (Dwarf_Die){0};
}

/* Replaces `die` with the one that its attribute refers to. False, and no change, if none. */
bool die_follow(Dwarf_Die *die, unsigned attribute);
/* Where a function was defined, for any of its copies. */
Dwarf_Die die_definition(Dwarf_Die die);
/* Where a function or type was declared, for any of its copies and definitions. */
Dwarf_Die die_declaration(Dwarf_Die die);
/* Empty if it has none. */
struct str die_name(Dwarf_Die *die);
/* NULL if it has none. */
const char *die_linkage_name(Dwarf_Die *die);
bool die_is_class(Dwarf_Die *die);
/* How a pointer, a reference and an rvalue reference are mangled: P, R and O. 0 for other types. */
char die_pointer_letter(Dwarf_Die *type);

/* A type without its typedefs and outermost qualifiers. */
struct bare_type {
    Dwarf_Die die; /* zeroed for void */
    bool is_const, is_volatile;
};

/* That of a parameter, or of what a pointer points to. */
struct bare_type die_bare_type(Dwarf_Die *typed);
/* Appends a function's parameters, but not those that the compiler added, as `this`. */
void die_list_parameters(Dwarf_Die *function, die_list *parameters);
/* Appends the template parameters of a class or function. A pack is one, with children. */
void die_list_template_parameters(Dwarf_Die *die, die_list *parameters);

/* Remembers where the children of each scope that it has been through lie. Zeroed is empty. */
struct die_parents {
    struct table spans; /* by the address of their parent */
    struct arena arena;
};

/* The namespace, class or function around `die`, past any blocks. False at the top of a unit. */
bool die_parents_find_scope(struct die_parents *parents, Dwarf_Die *die, Dwarf_Die *scope);
void die_parents_deinit(struct die_parents *parents);
