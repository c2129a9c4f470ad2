/*
 * What tells one C++ lambda, or class without a name, from another. Its mangled name has its place
 * among the others of its scope, and a lambda's has its parameters. DWARF states neither.
 */
#pragma once

#include "symbol/dies.h"

struct unnamed_type {
    struct str typedef_name; /* if that names it; the rest is then unset */
    bool is_lambda;
    Dwarf_Die call_operator;
    struct str variable; /* outside functions, the one that a lambda initialises; may be empty */
    size_t number;       /* from 0 */
};

/*
 * `scope` is the function, class, namespace or unit that holds `type`. `unit` has the code that
 * uses it, and says which compiler's way of numbering applies.
 */
struct unnamed_type unnamed_type_identify(Dwarf_Die *type, Dwarf_Die *scope, Dwarf_Die *unit);

struct lambda_parameter {
    Dwarf_Die die;
    /* Of one that was declared with `auto`, the mangled type: "RKT0_". Otherwise empty. */
    char generic_type[32];
};

typedef ARRAY(struct lambda_parameter) lambda_parameters;

/* Appends the parameters as they were declared, although DWARF has those of one instantiation. */
void lambda_list_parameters(Dwarf_Die *call_operator, lambda_parameters *parameters);
