#include "unit.h"

#include "event/tracepoints.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    ID = 7
};

struct record {
    int32_t type, trays;
    uint64_t kind;
    uint16_t note_offset, note_length;
    char oven[8];
    uint8_t ipv4[4], ipv6[16];
    char note[8];
};

static const struct record usual = {
    .type = ID,
    .trays = 6,
    .kind = 0x1234,
    .note_offset = offsetof(struct record, note),
    .note_length = 4,
    .oven = "deck",
    .ipv4 = {192, 0, 2, 7},
    .ipv6 = {0x20, 0x01, 0x0d, 0xb8, [15] = 0x2a},
    .note = "rye",
};

#define FORMAT_START                                                                               \
    "name: bake\nID: 7\nformat:\n"                                                                 \
    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"                       \
    "\tfield:int trays;\toffset:4;\tsize:4;\tsigned:1;\n"                                          \
    "\tfield:const char * kind;\toffset:8;\tsize:8;\tsigned:0;\n"                                  \
    "\tfield:__data_loc char[] note;\toffset:16;\tsize:4;\tsigned:0;\n"                            \
    "\tfield:char oven[8];\toffset:20;\tsize:8;\tsigned:0;\n"                                      \
    "\tfield:__u8 ipv4[4];\toffset:28;\tsize:4;\tsigned:0;\n"                                      \
    "\tfield:__u8 ipv6[16];\toffset:32;\tsize:16;\tsigned:0;\n\n"                                  \
    "print fmt: "

#define LISTED                                                                                     \
    "[FAILED TO PARSE] trays=6 kind=0x1234 note=rye oven=deck ipv4=ARRAY[c0, 00, 02, 07] "         \
    "ipv6=ARRAY[20, 01, 0d, b8, 00, 00, 00, 00, 00, 00, 00, 00, 00, 00, 00, 2a]"

/* Tracing data with the one event oven:bake. */
static bool add_format(struct tracepoints *tracepoints, struct str format, struct str strings)
{
    SCOPED_BUFFER(data);
    buffer_add_str(&data, STR("\x17\x08\x44tracing0.6\0\0\x08"));
    buffer_add_u32(&data, 4096);
    buffer_add_str(&data, STR("header_page\0"));
    buffer_add_u64(&data, 0);
    buffer_add_str(&data, STR("header_event\0"));
    buffer_add_u64(&data, 0);
    buffer_add_u32(&data, 0); /* ftrace's formats */
    buffer_add_u32(&data, 1); /* systems */
    buffer_add_str(&data, STR("oven\0"));
    buffer_add_u32(&data, 1);
    buffer_add_u64(&data, format.len);
    buffer_add_str(&data, format);
    buffer_add_u32(&data, 0); /* kallsyms */
    buffer_add_u32(&data, (uint32_t)strings.len);
    buffer_add_str(&data, strings);
    return tracepoints_add_data(tracepoints, buffer_str(&data));
}

static struct str bytes_of(const struct record *record)
{
    return (struct str){(const char *)record, sizeof *record};
}

static struct str render(struct tracepoints *tracepoints, int32_t trays, uint64_t kind)
{
    struct record record = usual;
    record.trays = trays;
    record.kind = kind;
    return tracepoints_render(tracepoints, ID, bytes_of(&record));
}

static const char *find_knead(void *context, uint64_t *address)
{
    (void)context;
    *address &= ~UINT64_C(0xff);
    return *address == 0x1200 ? "knead" : NULL;
}

static void assert_raw_prints(struct str raw, const char *print_format, const char *expected)
{
    SCOPED_BUFFER(format);
    buffer_printf(&format, "%s%s\n", FORMAT_START, print_format);
    struct tracepoints *tracepoints = tracepoints_create();
    tracepoints_set_symbols(tracepoints, find_knead, NULL);
    assert_true(add_format(tracepoints, buffer_str(&format), STR("")));
    assert_str(tracepoints_render(tracepoints, ID, raw), expected);
    tracepoints_destroy(tracepoints);
}

static void assert_prints(const char *print_format, const char *expected)
{
    assert_raw_prints(bytes_of(&usual), print_format, expected);
}

/* Has the compiler say what the expression gives. */
#define ASSERT_AS_IN_C(expression)                                                                 \
    do {                                                                                           \
        const struct {                                                                             \
            uint64_t trays, kind;                                                                  \
        } *REC = &(const __typeof__(*REC)){6, 0x1234};                                             \
        char expected[32];                                                                         \
        snprintf(expected, sizeof expected, "%" PRIu64, (uint64_t)(expression));                   \
        assert_prints("\"%llu\", " #expression, expected);                                         \
    } while (0)

#pragma GCC diagnostic ignored "-Wparentheses"

TEST(operators_bind_as_in_c)
{
    ASSERT_AS_IN_C(REC->kind - REC->trays - 1);
    ASSERT_AS_IN_C(REC->kind / 4 / 8 * 3 % 7);
    ASSERT_AS_IN_C(REC->kind / (REC->trays + 2));
    ASSERT_AS_IN_C(REC->kind & (0x1000 | 0x30 | 1));
    ASSERT_AS_IN_C(REC->kind ^ REC->trays | 1 << 2 + 1 & 0777);
    ASSERT_AS_IN_C(REC->trays > 5 == REC->kind >> 12 <= 1 && REC->trays != 7 || 0);
    ASSERT_AS_IN_C(!REC->trays ? 1 : REC->kind >= 5 ? 2 : 3);
    ASSERT_AS_IN_C(-REC->trays + ~REC->kind);
    ASSERT_AS_IN_C((unsigned char)(REC)->kind + (unsigned short)-REC->trays + 'a');
    ASSERT_AS_IN_C(sizeof(unsigned int) * sizeof(REC->kind) + REC->trays);
    ASSERT_AS_IN_C(__builtin_expect(!!REC->trays, 0));
}

TEST(conversions_are_those_of_printf)
{
    assert_prints("\"%d|%4u|%-4x|%#06llx|%o|100%%\", -REC->trays, 7, 255, 255, 8",
                  "-6|   7|ff  |0x00ff|10|100%");
    assert_prints("\"%hhu %hd %u %lx\", 0x1ff, 0xffff, -1, -1",
                  "255 -1 4294967295 ffffffffffffffff");
    assert_prints("\"[%6s|%-6s|%.*s]\", REC->oven, __get_str(note), 2, \"wheat\"",
                  "[  deck|rye   |wh]");
    assert_prints("\"%c%c\\t\" \"%d\\n\", 'S', REC->oven[1], __get_dynamic_array_len(note)",
                  "Se\t4");
}

TEST(pointers_are_shown_as_the_kernel_does)
{
    assert_prints("\"%p %p %ps %pS %pS\", REC->kind, 0, REC->kind, (void *)REC->kind, 0x99",
                  "0x1234 (nil) knead knead+0x34 0x99");
    assert_prints("\"%pI4 %pi4 %pI4h %pI6c\", REC->ipv4, REC->ipv4, REC->ipv4, REC->ipv6",
                  "192.0.2.7 192.000.002.007 7.2.0.192 2001:db8::2a");
    assert_prints("\"%pU %pUL\", REC->ipv6, REC->ipv6",
                  "20010db8-0000-0000-0000-00000000002a B80D0120-0000-0000-0000-00000000002A");
    assert_prints("\"%*phC %*pbl %pM\", 3, REC->ipv4, 32, REC->ipv4, REC->ipv4",
                  "c0:00:02 6-7,17,24-26 INVALIDMAC");
}

TEST(arrays_and_masks_are_spelt_out)
{
    assert_prints(
        "\"%s/%s\", __print_hex(REC->ipv4, 2), __print_hex_str(__get_dynamic_array(note), 3)",
        "c0 00/727965");
    assert_prints("\"%s\", __print_array(REC->ipv4, 2, 2)", "192 1794");
    assert_prints("\"%s %s\", __get_bitmask(note), __get_cpumask(note)",
                  "00657972 1,4-6,8,11-14,16,18,21-22");
}

TEST(tables_name_only_what_they_know)
{
    assert_prints(
        "\"%s\", __print_flags(REC->kind, \"|\", { 1 << 2, \"HOT\" }, { 0x30, \"WE\" \"T\" })",
        "HOT|WET|0x1200");
    assert_prints("\"[%s]\", __print_flags(0, \"|\", { UNEXPANDED, \"A\" }, { 1ULL << 63, \"B\" })",
                  "[]");
    assert_prints("\"%s\", __print_symbolic(-REC->trays, { UNEXPANDED, \"A\" }, { -6LL, \"LOG\" })",
                  "LOG");
    assert_prints("\"%s\", __print_symbolic(REC->trays, { 1, \"ONE\" }, { -1, ((void *)0) })",
                  "0x6");
}

TEST(a_format_that_is_not_understood_has_its_fields_listed)
{
    const char *formats[] = {
        "",
        "\"unended",
        "\"%d\"",
        "\"%n\", REC->kind",
        "\"%d\", REC->absent",
        "\"%d\", jiffies_to_msecs(REC->trays)",
        "\"%d\", 1 / 0",
        "\"%d\", (REC->trays ? 1",
        "\"%s\", __print_flags(REC->absent, \"|\", { 1, \"A\" })",
        "\"%s\", __print_hex(5, 5)",
        "\"%s\", __get_cpumask(absent)",
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        assert_prints(formats[i], LISTED);
}

TEST(depth_and_length_have_limits)
{
    const char *repeats[] = {"(", "-", "(int)", "1 ? 1 : ", "REC->trays + "};
    for (size_t i = 0; i < COUNT_OF(repeats); i++) {
        SCOPED_BUFFER(format);
        buffer_add_text(&format, "\"%d\", ");
        for (int count = 0; count < 1000000; count++)
            buffer_add_text(&format, repeats[i]);
        buffer_add_text(&format, "1");
        assert_prints(buffer_cstr(&format), LISTED);
    }
}

TEST(nothing_is_read_past_the_record)
{
    struct record record = usual;
    assert_prints("\"%s|%d\", __print_hex(REC->ipv4, 1 << 30), REC->oven[-1]", "c0 00 02 07|0");
    assert_raw_prints(str_head(bytes_of(&record), offsetof(struct record, oven) + 2),
                      "\"%s|%s|%pI4\", REC->oven, __get_str(note), REC->ipv4", "de||INVALIDIPv4");
    record.note_offset = record.note_length = UINT16_MAX;
    assert_raw_prints(bytes_of(&record), "\"[%s]\", __get_str(note)", "[]");
}

TEST(constant_strings_are_found_by_address)
{
    struct tracepoints *tracepoints = tracepoints_create();
    assert_true(add_format(tracepoints, STR(FORMAT_START "\"<%s>\", REC->kind\n"),
                           STR("0x10 : \"rye\\n\"\n0x20 :\n0x30 : \"\"\n0x40 : \"w\"\n")));
    assert_str(render(tracepoints, 0, 0x10), "<rye>");
    assert_str(render(tracepoints, 0, 0x30), "<>");
    assert_str(render(tracepoints, 0, 0x40), "<w>");
    tracepoints_destroy(tracepoints);
}

TEST(a_division_by_zero_spoils_one_record_only)
{
    struct tracepoints *tracepoints = tracepoints_create();
    assert_true(add_format(tracepoints, STR(FORMAT_START "\"%d\", 12 / REC->trays\n"), STR("")));
    for (int i = 0; i < 2; i++) {
        assert_true(str_starts(render(tracepoints, 0, 0), STR("[FAILED TO PARSE] trays=0 ")));
        assert_str(render(tracepoints, 4, 0), "3");
    }
    assert_prints("\"%d %d\", REC->trays ? 1 : 1 / 0, REC->trays || 1 % 0", "1 1");
    tracepoints_destroy(tracepoints);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_bind_as_in_c),
        cmocka_unit_test(conversions_are_those_of_printf),
        cmocka_unit_test(pointers_are_shown_as_the_kernel_does),
        cmocka_unit_test(arrays_and_masks_are_spelt_out),
        cmocka_unit_test(tables_name_only_what_they_know),
        cmocka_unit_test(a_format_that_is_not_understood_has_its_fields_listed),
        cmocka_unit_test(depth_and_length_have_limits),
        cmocka_unit_test(nothing_is_read_past_the_record),
        cmocka_unit_test(constant_strings_are_found_by_address),
        cmocka_unit_test(a_division_by_zero_spoils_one_record_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
