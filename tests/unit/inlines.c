/* Inlined calls and their lines, against addr2line, all over libc. */
#include "unit.h"

#include "base/file.h"
#include "symbol/elf_names.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    STRIDE = 97
};

struct comparison {
    size_t addresses, with_inlines, differing;
};

/* One address in every STRIDE bytes of the functions that DWARF describes, a line each. */
static int list_addresses(struct elf_names *names, struct place_names *place)
{
    int fd = memfd_create("addresses", 0);
    array_each (function, &elf_names_functions(names)->symbols) {
        for (uint64_t at = function->start + function->start % STRIDE; at < function->end;
             at += STRIDE) {
            elf_names_find(names, at, place);
            if (place->calls.count && array_last(&place->calls).name)
                dprintf(fd, "%" PRIx64 "\n", at);
        }
    }
    return fd;
}

static void run_addr2line(const char *path, int addresses, struct buffer *out)
{
    SCOPED_BUFFER(command);
    buffer_printf(&command, "addr2line -afis -e '%s' </proc/self/fd/%d", path, addresses);
    FILE *pipe = popen(buffer_cstr(&command), "r"); /* NOLINT(cert-env33-c): the path is libc's. */
    assert_non_null(pipe);
    assert_true(file_read_rest(fileno(pipe), out));
    assert_int_equal(pclose(pipe), 0);
}

/* "_int_malloc", and on the next line "malloc.c:4037 (discriminator 1)". */
static bool take_call(struct str *text, const struct source_call *ours, bool is_host)
{
    struct str name = str_take_until(text, '\n');
    struct str position = str_take_until(text, '\n');
    uint64_t line = 0;
    str_take_until(&position, ':');
    str_take_decimal(&position, &line);
    /* For the host it may print any of the symbols at that address. */
    return ours && ours->line == line && (is_host || str_equal(name, str_from(ours->name)));
}

static void compare_address(struct elf_names *names, struct place_names *place, struct str *text,
                            struct comparison *result)
{
    struct str heading = str_take_until(text, '\n');
    uint64_t address = 0;
    assert_true(str_take(&heading, STR("0x")) && str_take_hex(&heading, &address));
    elf_names_find(names, address, place);
    const source_calls *calls = &place->calls;
    bool same = true;
    size_t depth = 0;
    for (; text->len && !str_starts(*text, STR("0x")); depth++)
        same &= take_call(text, depth < calls->count ? &calls->items[depth] : NULL,
                          depth + 1 == calls->count);
    result->addresses++;
    result->with_inlines += depth > 1;
    if (!same || depth != calls->count) {
        result->differing++;
        print_message("the calls differ at 0x%" PRIx64 "\n", address);
    }
}

/* Asks the file system, so that a fault in our own search fails the test and does not skip it. */
static bool is_debug_file_installed(const char *path)
{
    SCOPED_BUFFER(command);
    buffer_printf(&command,
                  "test -e /usr/lib/debug/.build-id/"
                  "$(readelf -n '%s' | sed -n 's|.*Build ID: \\(..\\)|\\1/|p').debug",
                  path);
    return system(buffer_cstr(&command)) == 0; /* NOLINT(cert-env33-c): the path is libc's. */
}

static void libc_has_the_calls_that_addr2line_finds(void **state)
{
    (void)state;
    Dl_info libc;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc));
    if (!is_debug_file_installed(libc.dli_fname)) {
        print_message("libc's debug package is not installed\n");
        skip();
    }
    struct object *object = object_create(OBJECT_FILE, str_from(libc.dli_fname));
    assert_true(object_try_file(object, file_open_regular(libc.dli_fname), true));
    struct elf_names *names =
        elf_names_create(object, FOR_NAMING, &(struct search){0},
                         &(struct name_options){.inlines = true, .lines = true});
    struct place_names place = {0};
    struct comparison result = {0};
    struct buffer text = {0};
    int addresses = list_addresses(names, &place);
    assert_false(elf_names_sources(names).is_stripped);
    run_addr2line(libc.dli_fname, addresses, &text);
    for (struct str rest = buffer_str(&text); rest.len;)
        compare_address(names, &place, &rest, &result);

    file_close(&addresses);
    buffer_deinit(&text);
    array_deinit(&place.calls);
    elf_names_destroy(names);
    object_release(object);
    print_message("%zu addresses, %zu in inlined calls\n", result.addresses, result.with_inlines);
    assert_true(result.addresses > 5000 && result.with_inlines > 1000);
    assert_int_equal(result.differing, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(libc_has_the_calls_that_addr2line_finds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
