/* The functions that the program would have called without us. */
#pragma once

#include "heap/preload/functions.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#pragma GCC visibility push(hidden)

/* libstdc++'s operator new calls malloc() and jemalloc's does not. Only a call shows which. */
enum role {
    ROLE_UNTRIED,
    ROLE_ALLOCATES,
    ROLE_FORWARDS, /* to another of ours, which does the counting */
};

struct next_function {
    void *address; /* NULL if there is none, or it is yet to be found */
    _Atomic enum role role;
    bool is_stand_in; /* the program has no such function, so this one is ours */
};

#define NEXT_MEMBER(name, ...) struct next_function name;
extern struct next_functions {
    ALL_FUNCTIONS(NEXT_MEMBER)
    bool are_found; /* until then, what is allocated is for the search */
} next;

#define CALL_NEXT(type, name, parameters) ((type(*) parameters)next.name.address)

/* Finds them all, unless that has been begun. It leaves errno alone. */
void next_find_all(void);

#pragma GCC visibility pop
