/* The names of Ruby's classes and modules. */
#pragma once

#include "runtime/ruby_objects.h"

/*
 * Appends what goes before the name of a method with that owner: "Shop::Oven#", or "Shop::Oven."
 * for a singleton method. Nothing for Object, which has the functions of the top level, nor for an
 * owner that has no name.
 */
void ruby_add_owner(const struct ruby_read *in, uint64_t owner, struct buffer *out);
