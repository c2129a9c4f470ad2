#include "runtime/v8_heap.h"

#include "base/text.h"

#include <sys/param.h>

#define LARGEST_BYTE_ARRAY (2 * MIB)

enum {
    WEAK_BIT = 2,
    MOST_KNOWN_MAPS = 1024,
    MOST_STRING_PARTS = 1024
};

/* The bits of a string's type. */
enum {
    SHAPE_MASK = 7,
    SEQUENTIAL = 0,
    CONS = 1,
    EXTERNAL = 2,
    SLICED = 3,
    THIN = 5,
    IS_ONE_BYTE = 8,
    IS_UNCACHED = 16 /* external, and only a call would say where its characters are */
};

/* UTF-16 spells a large code point as two of these. */
enum {
    FIRST_HIGH_SURROGATE = 0xd800,
    FIRST_LOW_SURROGATE = 0xdc00,
    SURROGATE_COUNT = 0x400,
    FIRST_LARGE_CODE_POINT = 0x10000
};

static uint32_t type_in_map(struct v8 *v8, uint64_t map)
{
    return v8_is_pointer(map) ? (uint16_t)v8_u32(v8, map, V8_MAP_INSTANCE_TYPE) : V8_NO_TYPE;
}

/* The maps of V8's own objects are read-only, and those of closures last as long as a context. */
static uint32_t type_by_map(struct v8 *v8, uint64_t map)
{
    uint64_t known = table_get(&v8->types, map).number;
    if (known)
        return (uint32_t)known - 1;
    if (type_in_map(v8, v8_word(v8, map, 0)) != v8->symbols->map_type)
        return V8_NO_TYPE;
    uint32_t type = type_in_map(v8, map);
    bool is_lasting = type <= v8->symbols->shared_type ||
                      type - v8->symbols->closure_type < V8_CLOSURE_TYPE_COUNT;
    if (is_lasting && v8->types.count < MOST_KNOWN_MAPS)
        table_add(&v8->types, map, TABLE_NUMBER(type + 1));
    return type;
}

uint32_t v8_type_of(struct v8 *v8, uint64_t *value)
{
    uint64_t map = v8_is_pointer(*value) ? v8_word(v8, *value, 0) : 0;
    /* A forwarding word is the new address, with no tag. */
    if (map && v8_is_pointer(map + 1)) {
        *value = map + 1;
        map = v8_word(v8, *value, 0);
    }
    return v8_is_pointer(map) ? type_by_map(v8, map) : V8_NO_TYPE;
}

uint64_t v8_as(struct v8 *v8, uint64_t value, uint32_t type)
{
    return v8_type_of(v8, &value) == type ? value : 0;
}

uint64_t v8_array_item(struct v8 *v8, uint64_t array, uint64_t index)
{
    if (!v8_is_pointer(array) || index >= (uint32_t)v8_smi(v8, array, V8_ARRAY_LENGTH))
        return 0;
    uint64_t item = v8_word(v8, array, V8_ARRAY_ITEMS + index * V8_WORD);
    return item & 1 ? item & ~(uint64_t)WEAK_BIT : item;
}

bool v8_add_bytes(struct v8 *v8, uint64_t value, struct buffer *out)
{
    if (v8_type_of(v8, &value) == V8_NO_TYPE)
        return false;
    /* What stands for no table, such as undefined, has no Smi here, or a large one. */
    uint64_t length = v8_word(v8, value, V8_ARRAY_LENGTH);
    size_t size = (uint32_t)v8_smi_value(length);
    return !(uint32_t)length && size <= LARGEST_BYTE_ARRAY &&
           remote_add(v8->memory, v8_address(value, V8_ARRAY_ITEMS), size, out);
}

/* A range of a string's characters. */
struct part {
    uint64_t string;
    uint32_t start, length;
};

typedef ARRAY(struct part) parts;

static void split_cons(struct v8 *v8, struct part part, parts *pending)
{
    uint64_t first = v8_word(v8, part.string, V8_STRING_CONTENTS);
    uint32_t middle = v8_is_pointer(first) ? v8_u32(v8, first, V8_STRING_LENGTH) : 0;
    uint32_t in_first = part.start < middle ? MIN(part.length, middle - part.start) : 0;
    if (in_first < part.length)
        array_push(pending, (struct part){v8_word(v8, part.string, V8_STRING_SECOND),
                                          part.start + in_first - middle, part.length - in_first});
    if (in_first)
        array_push(pending, (struct part){first, part.start, in_first});
}

/* Takes the last of `pending`, and adds either its characters or the parts that it is made of. */
static bool take_part(struct v8 *v8, parts *pending, v8_pieces *pieces)
{
    struct part part = pending->items[--pending->count];
    uint32_t type = v8_type_of(v8, &part.string), shape = type & SHAPE_MASK;
    if (type >= V8_FIRST_NON_STRING_TYPE ||
        (uint64_t)part.start + part.length > v8_u32(v8, part.string, V8_STRING_LENGTH))
        return false;
    if (shape == CONS) {
        split_cons(v8, part, pending);
    } else if (shape == SLICED || shape == THIN) {
        part.start += shape == SLICED ? (uint32_t)v8_smi(v8, part.string, V8_STRING_SECOND) : 0;
        part.string = v8_word(v8, part.string, V8_STRING_CONTENTS);
        array_push(pending, part);
    } else if (shape == SEQUENTIAL || (shape == EXTERNAL && !(type & IS_UNCACHED))) {
        uint32_t width = type & IS_ONE_BYTE ? 1 : 2;
        uint64_t first = shape == EXTERNAL ? v8_word(v8, part.string, V8_STRING_SECOND)
                                           : v8_address(part.string, V8_STRING_CONTENTS);
        array_push(pieces,
                   (struct v8_piece){first + (uint64_t)part.start * width, part.length, width});
    } else {
        return false;
    }
    return true;
}

bool v8_string_pieces(struct v8 *v8, uint64_t value, v8_pieces *pieces)
{
    if (v8_type_of(v8, &value) >= V8_FIRST_NON_STRING_TYPE)
        return false;
    parts pending = {0};
    array_push(&pending, (struct part){value, 0, v8_u32(v8, value, V8_STRING_LENGTH)});
    bool is_sound = true;
    for (size_t taken = 0; is_sound && pending.count; taken++)
        is_sound = taken < MOST_STRING_PARTS && take_part(v8, &pending, pieces);
    array_deinit(&pending);
    return is_sound;
}

static uint32_t character_at(struct v8 *v8, const struct v8_piece *piece, uint64_t index)
{
    uint16_t character = 0;
    if (index < piece->length)
        remote_copy(v8->memory, piece->address + index * piece->width, &character, piece->width);
    return character;
}

static void add_piece(struct v8 *v8, const struct v8_piece *piece, struct buffer *out)
{
    for (uint32_t i = 0; i < piece->length && out->len < LONGEST_VM_NAME; i++) {
        uint32_t code_point = character_at(v8, piece, i);
        uint32_t high = code_point - FIRST_HIGH_SURROGATE;
        uint32_t low = high < SURROGATE_COUNT ? character_at(v8, piece, i + 1) - FIRST_LOW_SURROGATE
                                              : SURROGATE_COUNT;
        if (low < SURROGATE_COUNT) {
            code_point = FIRST_LARGE_CODE_POINT + high * SURROGATE_COUNT + low;
            i++;
        }
        text_add_code_point(out, code_point);
    }
}

bool v8_add_string(struct v8 *v8, uint64_t value, struct buffer *out)
{
    v8_pieces pieces = {0};
    bool is_sound = v8_string_pieces(v8, value, &pieces);
    for (size_t i = 0; is_sound && i < pieces.count; i++)
        add_piece(v8, &pieces.items[i], out);
    array_deinit(&pieces);
    return is_sound;
}
