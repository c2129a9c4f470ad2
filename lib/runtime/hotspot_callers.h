/*
 * Ways from the frame in hand to its caller. Generated code has no unwind tables, so where it may
 * have moved its stack pointer, a rule is believed only if it leads to a frame that holds together.
 */
#pragma once

#include "runtime/hotspot_methods.h"
#include "runtime/hotspot_sites.h"

enum {
    JVM_RECORD_SIZE = 2 * JVM_WORD,
    /* How far a call can move the stack pointer: a method has at most so many locals. */
    JVM_LARGEST_EXTENSION = UINT16_MAX * JVM_WORD
};

/* Of an interpreted frame, in words below its frame pointer. The rest depend on the CPU. */
enum {
    JVM_SENDER_SP_SLOT = 1,
    JVM_METHOD_SLOT = 3
};

static inline uint64_t hotspot_slot(const struct hotspot *jvm, uint64_t fp, int slot)
{
    return hotspot_stack_word(jvm, fp - (uint64_t)slot * JVM_WORD);
}

/* The method of the interpreted frame at `fp`, or NULL if there is no such frame. */
const struct hotspot_method *hotspot_method_of_frame(struct hotspot *jvm, uint64_t fp);

/* For a frame that has the caller's frame pointer and the return address just below `cfa`. */
struct unwind_rule hotspot_rule_of_record(struct place cfa);
struct unwind_rule hotspot_rule_of_shape(const struct hotspot *jvm, enum hotspot_shape shape,
                                         uint32_t frame_size);

/* These make a rule the frame's, and return true, if they find one that can be believed. */
bool hotspot_try_rule(struct hotspot *jvm, struct unwind_rule rule);
bool hotspot_try_transit(struct hotspot *jvm, const struct hotspot_transit *transit);
/* For code without a frame that has pushed a word or two, as it does to pass an exception on. */
bool hotspot_try_pushed(struct hotspot *jvm);
/* For a stub that made a frame record, and has then put the frame pointer to other use. */
bool hotspot_try_call_of(struct hotspot *jvm, const struct hotspot_site *stub);
/* From the frames of a virtual thread to those of the thread that carries it. */
bool hotspot_try_carrier(struct hotspot *jvm);
