#include "event/trace_bytes.h"

#include "base/cursor.h"

#include <arpa/inet.h>
#include <limits.h>

enum {
    IPV4_SIZE = 4,
    IPV6_SIZE = 16,
    IPV6_GROUPS = 8,
    MAC_SIZE = 6,
    UUID_SIZE = 16,
    BITMASK_GROUP_SIZE = 4,
};

static uint8_t byte_at(struct str bytes, size_t index)
{
    return (uint8_t)bytes.ptr[index];
}

static bool has_letter(struct str suffix, char letter)
{
    return str_find_char(str_skip(suffix, 1), letter);
}

void trace_bytes_print_hex(struct buffer *out, struct str bytes, const char *separator)
{
    for (size_t i = 0; i < bytes.len; i++)
        buffer_printf(out, "%s%02x", i ? separator : "", byte_at(bytes, i));
}

void trace_bytes_print_bitmask(struct buffer *out, struct str bytes)
{
    for (size_t i = bytes.len; i-- > 0;)
        buffer_printf(out, "%02x%s", byte_at(bytes, i),
                      i && i % BITMASK_GROUP_SIZE == 0 ? "," : "");
}

static bool has_bit(struct str bytes, size_t bit)
{
    return bit / CHAR_BIT < bytes.len && byte_at(bytes, bit / CHAR_BIT) >> bit % CHAR_BIT & 1;
}

void trace_bytes_print_bit_list(struct buffer *out, struct str bytes)
{
    const char *separator = "";
    for (size_t bit = 0; bit < bytes.len * CHAR_BIT; bit++) {
        if (!has_bit(bytes, bit))
            continue;
        size_t first = bit;
        while (has_bit(bytes, bit + 1))
            bit++;
        buffer_printf(out, "%s%zu", separator, first);
        if (bit > first)
            buffer_printf(out, "-%zu", bit);
        separator = ",";
    }
}

/* "i" pads with zeros; "h" and "l" are for little-endian addresses. */
static void print_ipv4(struct buffer *out, struct str suffix, struct str bytes)
{
    bool is_reversed = has_letter(suffix, 'h') || has_letter(suffix, 'l');
    for (size_t i = 0; i < IPV4_SIZE; i++)
        buffer_printf(out, *suffix.ptr == 'i' ? "%s%03u" : "%s%u", i ? "." : "",
                      byte_at(bytes, is_reversed ? IPV4_SIZE - 1 - i : i));
}

static unsigned group_at(struct str bytes, size_t index)
{
    return (unsigned)byte_at(bytes, 2 * index) << CHAR_BIT | byte_at(bytes, 2 * index + 1);
}

/* IPv4-mapped and ISATAP addresses. */
static bool ends_in_ipv4(struct str bytes)
{
    struct str interface = str_skip(bytes, IPV6_SIZE / 2);
    return str_starts(bytes, STR("\0\0\0\0\0\0\0\0\0\0\xff\xff")) ||
           str_starts(interface, STR("\0\0\x5e\xfe")) || str_starts(interface, STR("\2\0\x5e\xfe"));
}

/* The first of the longest runs of zeros becomes "::", unless it is of one group. */
static void print_compressed_ipv6(struct buffer *out, struct str bytes)
{
    size_t groups = ends_in_ipv4(bytes) ? IPV6_GROUPS - IPV4_SIZE / 2 : IPV6_GROUPS;
    size_t gap_start = groups;
    size_t gap_length = 1;
    for (size_t i = 0, run = 0; i < groups; i++) {
        run = group_at(bytes, i) ? 0 : run + 1;
        if (run > gap_length) {
            gap_length = run;
            gap_start = i + 1 - run;
        }
    }
    const char *separator = "";
    for (size_t i = 0; i < groups; i += i == gap_start ? gap_length : 1) {
        if (i == gap_start)
            buffer_add_text(out, "::");
        else
            buffer_printf(out, "%s%x", separator, group_at(bytes, i));
        separator = i == gap_start ? "" : ":";
    }
    if (groups < IPV6_GROUPS) {
        buffer_add_text(out, separator);
        print_ipv4(out, STR("I4"), str_skip(bytes, IPV6_SIZE - IPV4_SIZE));
    }
}

static void print_ipv6(struct buffer *out, struct str suffix, struct str bytes)
{
    bool has_colons = *suffix.ptr == 'I';
    if (has_colons && has_letter(suffix, 'c')) {
        print_compressed_ipv6(out, bytes);
        return;
    }
    for (size_t i = 0; i < IPV6_GROUPS; i++)
        buffer_printf(out, "%s%04x", i && has_colons ? ":" : "", group_at(bytes, i));
}

static void print_socket_address(struct buffer *out, struct str suffix, struct str bytes)
{
    union {
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address = {0};
    struct cursor cursor = cursor_over(bytes);
    cursor_copy(&cursor, &address, str_head(bytes, sizeof address).len);
    bool has_port = has_letter(suffix, 'p');
    if (address.v4.sin_family == AF_INET && bytes.len >= sizeof address.v4) {
        print_ipv4(out, suffix, (struct str){(const char *)&address.v4.sin_addr, IPV4_SIZE});
    } else if (address.v6.sin6_family == AF_INET6 && bytes.len >= sizeof address.v6) {
        buffer_add_text(out, has_port ? "[" : "");
        print_ipv6(out, suffix, (struct str){(const char *)&address.v6.sin6_addr, IPV6_SIZE});
        buffer_add_text(out, has_port ? "]" : "");
    } else {
        return;
    }
    if (has_port)
        buffer_printf(out, ":%u", ntohs(address.v4.sin_port));
}

static void print_mac(struct buffer *out, struct str suffix, struct str bytes)
{
    const char *separator = has_letter(suffix, 'F') ? "-" : ":";
    for (size_t i = 0; i < MAC_SIZE; i++)
        buffer_printf(out, "%s%02x", i && *suffix.ptr == 'M' ? separator : "",
                      byte_at(bytes, has_letter(suffix, 'R') ? MAC_SIZE - 1 - i : i));
}

/* "l" and "L" are for a GUID, whose first three parts are little-endian. Capitals give capitals. */
static void print_uuid(struct buffer *out, struct str suffix, struct str bytes)
{
    static const uint8_t guid_order[] = {3, 2, 1, 0, 5, 4, 7, 6};
    static const bool starts_part[UUID_SIZE] = {[4] = true, [6] = true, [8] = true, [10] = true};
    bool is_guid = has_letter(suffix, 'l') || has_letter(suffix, 'L');
    bool is_upper = has_letter(suffix, 'B') || has_letter(suffix, 'L');
    for (size_t i = 0; i < UUID_SIZE; i++)
        buffer_printf(out, is_upper ? "%s%02X" : "%s%02x", starts_part[i] ? "-" : "",
                      byte_at(bytes, is_guid && i < COUNT_OF(guid_order) ? guid_order[i] : i));
}

static bool has_size(struct buffer *out, struct str bytes, size_t size, const char *kind)
{
    if (bytes.len != size)
        buffer_printf(out, "INVALID%s", kind);
    return bytes.len == size;
}

void trace_bytes_print_address(struct buffer *out, struct str suffix, struct str bytes)
{
    if (*suffix.ptr == 'U') {
        if (has_size(out, bytes, UUID_SIZE, "UUID"))
            print_uuid(out, suffix, bytes);
    } else if (char_is_one_of(*suffix.ptr, "Mm")) {
        if (has_size(out, bytes, MAC_SIZE, "MAC"))
            print_mac(out, suffix, bytes);
    } else if (has_letter(suffix, '4')) {
        if (has_size(out, bytes, IPV4_SIZE, "IPv4"))
            print_ipv4(out, suffix, bytes);
    } else if (has_letter(suffix, '6')) {
        if (has_size(out, bytes, IPV6_SIZE, "IPv6"))
            print_ipv6(out, suffix, bytes);
    } else {
        print_socket_address(out, suffix, bytes);
    }
}
