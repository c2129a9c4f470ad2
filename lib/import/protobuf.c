#include "import/protobuf.h"

#define WIRE_BITS 3

bool protobuf_take_field(struct cursor *message, struct protobuf_field *field)
{
    if (!message->rest.len || message->overrun)
        return false;
    uint64_t key = cursor_varint(message);
    *field = (struct protobuf_field){key >> WIRE_BITS, key & ((1 << WIRE_BITS) - 1)};
    if (field->wire == WIRE_VARINT)
        field->value = cursor_varint(message);
    else if (field->wire == WIRE_BYTES)
        field->bytes = cursor_bytes(message, cursor_varint(message));
    else if (field->wire == WIRE_FIXED64)
        field->bytes = cursor_bytes(message, sizeof(uint64_t));
    else if (field->wire == WIRE_FIXED32)
        field->bytes = cursor_bytes(message, sizeof(uint32_t));
    else
        message->overrun = true;
    message->overrun |= !field->number;
    return !message->overrun;
}

bool protobuf_add_numbers(protobuf_numbers *numbers, const struct protobuf_field *field)
{
    if (field->wire == WIRE_VARINT) {
        array_push(numbers, field->value);
        return true;
    }
    struct cursor packed = cursor_over(field->bytes);
    while (packed.rest.len && !packed.overrun)
        array_push(numbers, cursor_varint(&packed));
    return field->wire == WIRE_BYTES && !packed.overrun;
}

bool protobuf_read_values(struct str message, uint64_t *values, size_t count)
{
    struct cursor cursor = cursor_over(message);
    memset(values, 0, count * sizeof *values);
    for (struct protobuf_field field; protobuf_take_field(&cursor, &field);)
        if (field.number < count)
            values[field.number] = field.value;
    return !cursor.overrun;
}
