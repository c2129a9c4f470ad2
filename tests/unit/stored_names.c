/* The names that a recording carries, as pflame-recording(5) describes them. */
#include "unit.h"

#include "made_names.h"

#include <sys/mman.h>

#define UNFINISHED "its writer was killed"

static void add_usual_annex(struct buffer *out)
{
    SCOPED_BUFFER(entries);
    log_places(&entries);
    add_annex(out, buffer_str(&entries));
}

TEST(a_place_has_its_inlined_calls_and_tells_a_leaf_from_a_return_address)
{
    SCOPED_BUFFER(out);
    begin_recording_of_places(&out);
    add_chain(&out, 10, WORDS(IN_FILE + 0x10, IN_FILE + 0x20, IN_FILE + 0x30));
    add_chain(&out, 11, WORDS(IN_FILE + 0x20, IN_FILE + 0x40));
    add_usual_annex(&out);
    assert_reads(&out, true, "10:Oven::heat,bake,ends_here,unwound 11:starts_here,40 ", UNFINISHED);
}

TEST(jit_code_has_the_name_of_its_time)
{
    SCOPED_BUFFER(out);
    begin_recording_of_places(&out);
    add_usual_annex(&out);
    for (uint64_t time = 9; time <= 30; time += 7)
        add_chain(&out, time, WORDS(IN_JIT));
    assert_reads(&out, true, "9:20000 16:named_late 23:second 30:20000 ", UNFINISHED);
}

TEST(a_frame_needs_no_code_behind_it)
{
    SCOPED_BUFFER(out);
    begin_recording_of_places(&out);
    add_chain(&out, 10, WORDS(IN_FILE + 0x20, IN_NO_CODE + 1));
    add_usual_annex(&out);
    assert_reads(&out, true, "10:starts_here,interpreted ", UNFINISHED);
}

TEST(unknown_entries_and_a_cut_one_are_passed_over)
{
    SCOPED_BUFFER(out);
    SCOPED_BUFFER(entries);
    begin_recording_of_places(&out);
    add_chain(&out, 10, WORDS(IN_FILE + 0x20));
    buffer_add_str(&entries, STR("\x63\3new"));
    log_places(&entries);
    buffer_add_str(&entries, STR("\1\x40the writer was killed here"));
    add_annex(&out, buffer_str(&entries));
    assert_reads(&out, true, "10:starts_here ", UNFINISHED);
}

TEST(damaged_names_are_reported_and_never_used)
{
    SCOPED_BUFFER(out);
    begin_recording_of_places(&out);
    add_chain(&out, 10, WORDS(IN_FILE + 0x20));
    size_t annex_at = out.len;
    add_usual_annex(&out);
    out.bytes[(annex_at + out.len) / 2] ^= 1;
    assert_reads(&out, false, "10:20 ", "the names that it stores from there on cannot be read");

    SCOPED_BUFFER(entries);
    log_places(&entries);
    buffer_add_str(&entries, STR("\3\1\x7f"));
    out.len = annex_at;
    add_annex(&out, buffer_str(&entries));
    assert_reads(&out, false, "10:starts_here ", "some of its stored names make no sense");
}

static const char *name_at(const struct stored_names *names, const struct object *object,
                           uint64_t address)
{
    const struct stored_object *stored = stored_names_of(names, object);
    return stored ? stored_object_find(stored, (struct place_key){address})->names.symbol : NULL;
}

TEST(names_of_any_length_and_number_come_back)
{
    enum {
        NAMES = 200
    };
    struct name_log log = {0};
    struct object object = {.path = (char *)"/nowhere/oven"};
    SCOPED_BUFFER(name);
    uint64_t number = log_object(&log, object.path);
    for (uint64_t i = 0; i < NAMES; i++) {
        for (size_t start = name.len; name.len < start + 2 * KIB;)
            buffer_add_hex(&name, hash_continue(name.len, &i, sizeof i), 0);
        log_function(&log, number, (struct place_key){i}, buffer_cstr(&name));
    }
    assert_in_range(interner_count(&log.texts), 1, NAMES - 1);

    SCOPED_BUFFER(records);
    SCOPED_BUFFER(annex);
    bool is_damaged;
    add_annex(&records, buffer_str(&log.entries));
    SCOPED_FD fd = memfd_create("records", MFD_CLOEXEC);
    assert_true(file_write_all(fd, buffer_str(&records)));
    char *mapped = mmap(NULL, records.len, PROT_READ, MAP_PRIVATE, fd, 0);
    assert_null(annex_collect(&annex, (struct str){mapped, records.len}));
    munmap(mapped, records.len);
    struct stored_names *names = stored_names_create(buffer_str(&annex), &is_damaged);
    assert_false(is_damaged);
    assert_string_equal(name_at(names, &object, NAMES - 1), name.bytes);
    assert_in_range(strlen(name_at(names, &object, 0)), 2 * KIB, 3 * KIB);
    stored_names_destroy(names);
    name_log_deinit(&log);
}

TEST(two_files_that_cannot_be_told_apart_get_no_names)
{
    struct name_log log = {0};
    struct elf_file file = {0};
    struct object object = {.path = (char *)"/nowhere/oven", .files[FOR_NAMING] = &file};
    for (unsigned i = 0; i < 3; i++) {
        bool is_damaged;
        file.stamp.size = i / 2;
        log_function(&log, name_log_add_object(&log, &object, (struct name_sources){0}),
                     (struct place_key){0}, "bake");
        struct stored_names *names = stored_names_create(buffer_str(&log.entries), &is_damaged);
        assert_int_equal(name_at(names, &object, 0) != NULL, i < 2);
        stored_names_destroy(names);
    }
    name_log_deinit(&log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_place_has_its_inlined_calls_and_tells_a_leaf_from_a_return_address),
        cmocka_unit_test(jit_code_has_the_name_of_its_time),
        cmocka_unit_test(a_frame_needs_no_code_behind_it),
        cmocka_unit_test(unknown_entries_and_a_cut_one_are_passed_over),
        cmocka_unit_test(damaged_names_are_reported_and_never_used),
        cmocka_unit_test(names_of_any_length_and_number_come_back),
        cmocka_unit_test(two_files_that_cannot_be_told_apart_get_no_names)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
