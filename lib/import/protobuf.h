/* The wire format of protocol buffers: a message is a run of numbered fields, in any order. */
#pragma once

#include "base/array.h"
#include "base/cursor.h"

enum protobuf_wire {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5,
};

struct protobuf_field {
    uint64_t number;
    enum protobuf_wire wire;
    uint64_t value;   /* of a WIRE_VARINT */
    struct str bytes; /* of any other */
};

typedef ARRAY(uint64_t) protobuf_numbers;

/* False at the end of the message; and at damage, which sets the cursor's `overrun`. */
bool protobuf_take_field(struct cursor *message, struct protobuf_field *field);
/* Appends the numbers of a repeated field, whether they are packed or not. False at damage. */
bool protobuf_add_numbers(protobuf_numbers *numbers, const struct protobuf_field *field);
/* Sets values[N] for each field N below `count`, to 0 if it is absent. False at damage. */
bool protobuf_read_values(struct str message, uint64_t *values, size_t count);
