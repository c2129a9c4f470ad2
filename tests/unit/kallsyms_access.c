/* The advice for hidden kernel addresses, followed on a model of the kernel's
 * kallsyms_show_value(). */
#include "unit.h"

#include "symbol/kallsyms_access.h"

static bool shows_addresses(struct kallsyms_access access)
{
    return (access.kptr_restrict == 0 && access.paranoid <= 1) ||
           (access.kptr_restrict <= 1 && access.has_syslog_capability);
}

static void apply_setting(const char *advice, const char *assignment, long long *setting)
{
    const char *found = strstr(advice, assignment);
    if (!found)
        return;
    long long value = strtoll(found + strlen(assignment), NULL, 10);
    assert_true(value < *setting);
    *setting = value;
}

static void follow_advice(struct kallsyms_access access)
{
    SCOPED_BUFFER(text);
    kallsyms_explain_hidden(&text, access);
    const char *advice = buffer_cstr(&text);
    if (shows_addresses(access)) {
        assert_null(strstr(advice, "sysctl"));
        return;
    }
    struct kallsyms_access with_privilege = access;
    with_privilege.has_syslog_capability = true;
    assert_int_equal(strstr(advice, access.is_root ? "--cap-add SYSLOG" : "run with sudo") != NULL,
                     shows_addresses(with_privilege));
    apply_setting(advice, "kernel.kptr_restrict=", &access.kptr_restrict);
    apply_setting(advice, "kernel.perf_event_paranoid=", &access.paranoid);
    assert_true(shows_addresses(access));
}

TEST(each_remedy_is_enough_and_none_is_idle)
{
    for (long long kptr_restrict = 0; kptr_restrict <= 2; kptr_restrict++)
        for (long long paranoid = -1; paranoid <= 4; paranoid++)
            for (int who = 0; who < 4; who++)
                follow_advice(
                    (struct kallsyms_access){true, kptr_restrict, paranoid, who & 1, who & 2});
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_remedy_is_enough_and_none_is_idle)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
