/* One function, for one event: its lines and its instructions, with the cost of each. */
#pragma once

#include "annotate/binary.h"
#include "annotate/disassembly.h"

struct located_hit {
    const struct hit *hit;
    uint64_t elf_address;
};

struct listed_line {
    struct origin origin;
    struct cost cost;
};

struct listed_instruction {
    uint64_t address;
    struct str text;
    struct origin origin;
    struct cost cost;
    bool follows_gap; /* some of the host's own code lies between it and the one before */
};

/* Set the first group and zero the rest, add the hits, and call listing_fill(). */
struct listing {
    const struct hit *first; /* speaks for all, as to the event, the build and the names */
    struct binary *binary;   /* NULL unless it is code from a file */
    struct extent function;  /* zeroed unless it was found in that */

    ARRAY(struct located_hit) hits;
    struct cost cost;

    struct str name, host; /* with argument lists, if the binary has them */
    /* One for each origin. They are in the order of the source, and then of the callees. */
    ARRAY(struct listed_line) lines;
    ARRAY(struct listed_instruction) instructions; /* of an inlined function, not all the host's */
    struct interner texts;
};

void listing_add_hit(struct listing *listing, const struct hit *hit, uint64_t elf_address);
/* Refuses an unverified binary if a hit is not on an instruction, or is on another line. */
void listing_fill(struct listing *listing);
bool listing_has_lines(const struct listing *listing);
void listing_deinit(struct listing *listing);

/* An unknown position comes last. */
int position_compare(struct position a, struct position b);
int origin_compare(const struct origin *a, const struct origin *b);
