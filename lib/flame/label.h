/* What is written on a frame. All text here is printable UTF-8. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

struct label {
    struct str text;
    struct str brief; /* without template arguments, a script's file, or Java's types */
    bool is_script;   /* the name has the form of an interpreted function's */
    bool is_method;   /* in `brief`, any dot, # or \ ends a scope */
};

/* `text` must live as long as the arena. */
struct label label_make(struct str text, struct arena *arena);
/*
 * `rest` is the end of its `brief`. Empty when that has no scope left to lose. The function that a
 * closure is written in stays, as nothing else tells closures apart.
 */
struct str label_without_first_scope(const struct label *label, struct str rest);

/*
 * Appends as much of the label as fits in `columns`. It becomes `brief` first, then loses its
 * scopes from the left, and only then its end.
 */
void label_add(struct buffer *out, const struct label *label, size_t columns);
/* Appends the text, or its start and an ellipsis. */
void label_add_start(struct buffer *out, struct str text, size_t columns);
