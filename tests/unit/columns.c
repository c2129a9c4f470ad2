#include "unit.h"

#include "base/columns.h"

static const struct column layout[] = {
    {"Share", 0, 8, ALIGN_RIGHT, "%"},
    {"Name", 2, 6},
    {"Object", 1, 10},
    {0},
};

static void add_row(struct columns *columns, double share, const char *name, const char *object)
{
    columns_add_figure(columns, "%.1f", share);
    columns_add_text(columns, str_from(name));
    columns_add_text(columns, str_from(object));
    columns_end_row(columns);
}

TEST(aligned_rows_have_units_and_do_not_end_in_padding)
{
    SCOPED_BUFFER(out);
    struct columns columns = {&out, NULL, layout};
    columns_begin_comment(&columns);
    columns_add_titles(&columns);
    add_row(&columns, 12.5, "mix", "app");
    add_row(&columns, 1234567, "knead_dough", "app");
    assert_str(buffer_str(&out), "#  Share  Name   Object\n"
                                 "   12.5%  mix    app\n"
                                 "1234567.0%  knead_dough app\n");
}

TEST(widths_are_what_a_terminal_shows_unless_they_are_bytes)
{
    SCOPED_BUFFER(out);
    add_row(&(struct columns){&out, NULL, layout}, 1, "\xe8\x91\x89", "app");
    add_row(&(struct columns){&out, NULL, layout, .widths_are_bytes = true}, 1, "\xe8\x91\x89",
            "app");
    assert_str(buffer_str(&out), "    1.0%  \xe8\x91\x89     app\n"
                                 "    1.0%  \xe8\x91\x89    app\n");
}

TEST(separated_rows_have_no_units_and_no_separator_inside_a_name)
{
    SCOPED_BUFFER(out);
    struct columns columns = {&out, ", "};
    columns_add_names(&columns, "share name object");
    add_row(&columns, 12.5, "pair<int, int>", "");
    assert_str(buffer_str(&out), "# share, name, object\n"
                                 "12.5, pair<int.int>, \n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aligned_rows_have_units_and_do_not_end_in_padding),
        cmocka_unit_test(widths_are_what_a_terminal_shows_unless_they_are_bytes),
        cmocka_unit_test(separated_rows_have_no_units_and_no_separator_inside_a_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
