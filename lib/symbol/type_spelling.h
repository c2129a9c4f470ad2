/* C++ names as a compiler spells them in DW_AT_name, which is not how the demangler does. */
#pragma once

#include "base/buffer.h"

/* Takes the template arguments off a name, and returns them without their brackets. */
bool spelling_drop_arguments(struct str *name, struct str *arguments);
/* Takes the first of a list of template arguments. */
struct str spelling_take_argument(struct str *arguments);
/* The mangled form of a built-in type: "m" for "long unsigned int". NULL if it has none. */
const char *spelling_mangle_builtin(struct str name);
/* Appends "unsigned long const*" for "const long unsigned int*". */
void spelling_add_as_demangled(struct buffer *out, struct str type);
