/*
 * How a recording stores names; pflame-recording(5) says what each number means. An entry is its
 * kind, the size of its body, and the body. All numbers are varints.
 */
#pragma once

enum stored_entry {
    STORED_TEXT = 1,
    STORED_RENUMBERING, /* of the texts that follow, from 1 again */
    STORED_OBJECT,
    STORED_PLACE,
};

enum stored_object_flag {
    STORED_IS_STRIPPED = 1 << 0,
    STORED_HAS_DEBUG_INFO = 1 << 1,
};

enum stored_place_flag {
    STORED_IS_RETURN = 1 << 0,
    STORED_HAS_FUNCTION = 1 << 1,
    STORED_LACKS_DWO = 1 << 2,
};
