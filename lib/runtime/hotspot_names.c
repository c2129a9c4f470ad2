#include "runtime/hotspot_names.h"

/* A hidden class is "Oven$$Lambda+0x00007f0c0c001000", in some versions with a slash. */
static struct str without_address(struct str name)
{
    struct str rest = name;
    while (rest.len && char_hex_rank(rest.ptr[rest.len - 1]))
        rest.len--;
    return str_drop(&rest, STR("+0x")) || str_drop(&rest, STR("/0x")) ? rest : name;
}

/* "Oven$$Lambda$14", "$Proxy3": these are numbered in the order in which a run makes them. */
static struct str without_counter(struct str name)
{
    static const char *const numbered[] = {"$$Lambda$",
                                           "$Proxy",
                                           "jdk/proxy",
                                           "reflect/GeneratedMethodAccessor",
                                           "reflect/GeneratedConstructorAccessor",
                                           "reflect/GeneratedSerializationConstructorAccessor"};
    struct str stem = name;
    while (stem.len && char_is_digit(stem.ptr[stem.len - 1]))
        stem.len--;
    for (size_t i = 0; i < COUNT_OF(numbered) && stem.len < name.len; i++) {
        if (str_ends(stem, str_from(numbered[i]))) {
            str_drop(&stem, STR("$"));
            return stem;
        }
    }
    return name;
}

/* Empty in the unnamed package. */
static struct str package_of(struct str class_name)
{
    const char *slash = str_find_last(class_name, '/');
    return slash ? str_between(class_name.ptr, slash) : STR("");
}

void hotspot_class_name_add(struct buffer *out, struct str class_name)
{
    size_t start = out->len;
    struct str name = without_counter(without_address(class_name));
    struct str package = package_of(name);
    buffer_add_str(out, without_counter(package));
    buffer_add_str(out, str_skip(name, package.len));
    for (size_t i = start; i < out->len; i++)
        if (out->bytes[i] == '/')
            out->bytes[i] = '.';
}

void hotspot_source_path_add(struct buffer *out, struct str class_name, struct str source)
{
    struct str package = package_of(without_address(class_name));
    buffer_add_str(out, package);
    if (package.len)
        buffer_add_char(out, '/');
    buffer_add_str(out, source);
}
