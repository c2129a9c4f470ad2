/* A .NET assembly with precompiled code. */
#include "../fuzz.h"

#include "symbol/pe_names.h"

static void fuzz(struct str bytes, uint64_t *choices __attribute__((unused)))
{
    const size_t step = 7;
    struct pe_file file;
    struct pe_names *names = pe_file_init(&file, bytes) ? pe_names_create(&file) : NULL;
    for (size_t offset = 0; names && offset < bytes.len; offset += step) {
        struct place_names place = {0};
        pe_names_find(names, offset, &place);
        CHECK(place.offset <= offset && (!place.symbol || strstr(place.symbol, "::")));
    }
    pe_names_destroy(names);
    pe_file_deinit(&file);
}
