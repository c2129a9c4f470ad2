#include "unit.h"

#include "base/text.h"
#include "process/command_line.h"
#include "samples/thread_name.h"

/* `line` has | for each NUL. */
static void assert_title(const char *line, const char *expected)
{
    SCOPED_BUFFER(bytes);
    for (; *line; line++)
        buffer_add_char(&bytes, (char)(*line == '|' ? '\0' : *line));
    struct title title = command_line_shorten(buffer_str(&bytes));
    assert_string_equal(title.text, expected);
}

TEST(a_build_s_tools_go_by_their_files)
{
    assert_title("/usr/lib/gcc/x86_64-linux-gnu/12/cc1plus|-quiet|-I|lib|-imultiarch|x86_64|-MMD|"
                 "build/mix.d|-MQ|mix.o|-include|config.h|/home/ann/src/mix.cc|-o|/tmp/ccA.s|",
                 "cc1plus src/mix.cc");
    assert_title("clang-14|-cc1|-main-file-name|a.c|-o|a.o|-x|c|../a.c|", "clang-14 a.c");
    assert_title("as|--64|-o|build/a/util.o|/tmp/ccA.s|", "as a/util.o");
    assert_title("/usr/bin/ld|-plugin|/usr/lib/lto.so|-o|app|crt1.o|a.o|", "ld app");
    assert_title("cc|a.o|b.o|-o|app|", "cc app");
    assert_title("rustc|--crate-name|serde|--edition=2018|src/lib.rs|", "rustc serde");
    assert_title("/go/tool/compile|-o|_pkg_.a|-p|net/http|./a.go|", "compile net/http");
}

TEST(interpreters_go_by_what_they_run)
{
    assert_title("python3|-X|dev|-u|-m|http.server|8000|", "python3 -m http.server 8000");
    assert_title("/usr/bin/python3.11|-W|error|/srv/app.py|-v|", "python3.11 app.py -v");
    assert_title("java|-Xmx4g|-cp|a.jar:/b/c.jar|@more|-Dx=y|org.shop.Main|", "java org.shop.Main");
    assert_title("java|--add-opens|a/b=c|-jar|/opt/shop.jar|", "java shop.jar");
    assert_title("node|-r|hook|--max-old-space-size=64|dist/a.js|", "node a.js");
    assert_title("/bin/sh|-ec|/usr/bin/gzip  -9\n\tlog|", "sh -c gzip -9 log");
    assert_title("bash|-euo|pipefail|./configure|", "bash configure");
}

TEST(other_programs_lose_folders_and_then_flags)
{
    assert_title("gzip|-9|/var/log/big|", "gzip -9 big");
    assert_title("tool|--a-flag-that-goes-on-and-on=1|/a/b/||/|", "tool b /");
    assert_title("tool|--first-flag|--second-flag|--third-flag|--fourth|in|", "tool in");
    assert_title("/opt/My App/run|", "run");
    assert_title("/opt/chrome --type=renderer|", "chrome --type=renderer");
    assert_title("", "");
    assert_title("|||", "");
}

TEST(a_title_is_used_as_it_is)
{
    assert_title("postgres: ann shop [local] SELECT   |||", "postgres ann shop [local] SELECT");
    assert_title("postgres: ann shop [local] idle in transaction|", "postgres ann shop [local]");
    assert_title("nginx: worker process|left over|", "nginx worker process");
}

TEST(any_bytes_give_printable_words_that_fit)
{
    assert_title("x|a b;{c}\n\033\xff|", "x a_b:(c)\\x0a\\x1b\\xff");
    static const char *const pieces[] = {"sh", "java", "cc",       "python3", "-c", "-o", "-",
                                         "/",  " ",    "\xc3\xa9", "\xff",    "\n", ";",  "}"};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        SCOPED_BUFFER(line);
        SCOPED_BUFFER(printable);
        for (uint64_t left = random_below(&seed, 80); left; left--) {
            buffer_add_text(&line, pieces[random_below(&seed, COUNT_OF(pieces))]);
            buffer_fill(&line, 0, random_below(&seed, 2));
        }
        struct title title = command_line_shorten(buffer_str(&line));
        assert_int_equal(title.text[TITLE_SIZE - 1], 0);
        assert_null(strpbrk(title.text, ";{}"));
        text_add_printable(&printable, str_from(title.text));
        assert_string_equal(buffer_cstr(&printable), title.text);
    }
}

TEST(a_thread_s_name_is_not_repeated_in_its_title)
{
    static const struct {
        const char *comm, *title, *name;
    } cases[] = {
        {"gzip", "gzip -9 big", "gzip{-9_big}"},
        {"gzip", "gzip", "gzip"},
        {"gzip", "", "gzip"},
        {"configure", "sh configure -q", "configure{-q}"},
        {"GC Thread#0", "java Main", "GC Thread#0{java_Main}"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED_BUFFER(name);
        thread_name_add(&name, str_from(cases[i].comm), str_from(cases[i].title));
        assert_string_equal(buffer_cstr(&name), cases[i].name);
        assert_str(thread_name_without_title(buffer_str(&name)), cases[i].comm);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_build_s_tools_go_by_their_files),
        cmocka_unit_test(interpreters_go_by_what_they_run),
        cmocka_unit_test(other_programs_lose_folders_and_then_flags),
        cmocka_unit_test(a_title_is_used_as_it_is),
        cmocka_unit_test(any_bytes_give_printable_words_that_fit),
        cmocka_unit_test(a_thread_s_name_is_not_repeated_in_its_title)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
