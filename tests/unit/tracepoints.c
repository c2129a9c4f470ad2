#include "unit.h"

#include "event/tracepoints.h"

enum {
    ID = 7
};

#define FORMAT_START                                                                               \
    "name: bake\nID: 7\nformat:\n"                                                                 \
    "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n"                       \
    "\tfield:int trays;\toffset:4;\tsize:4;\tsigned:1;\n"                                          \
    "\tfield:const char * kind;\toffset:8;\tsize:8;\tsigned:0;\n\n"                                \
    "print fmt: "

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

static struct str render(struct tracepoints *tracepoints, int32_t trays, uint64_t kind)
{
    struct {
        int32_t type, trays;
        uint64_t kind;
    } raw = {ID, trays, kind};
    return tracepoints_render(tracepoints, ID, (struct str){(const char *)&raw, sizeof raw});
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

/* Only x86 traps, so what the record with the zero gives is left open. */
TEST(a_division_by_zero_spoils_one_record_only)
{
    struct tracepoints *tracepoints = tracepoints_create();
    assert_true(add_format(tracepoints, STR(FORMAT_START "\"%d\", 12 / REC->trays\n"), STR("")));
    for (int i = 0; i < 2; i++) {
        assert_int_not_equal(render(tracepoints, 0, 0).len, 0);
        assert_str(render(tracepoints, 4, 0), "3");
    }
    tracepoints_destroy(tracepoints);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constant_strings_are_found_by_address),
        cmocka_unit_test(a_division_by_zero_spoils_one_record_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
