#include "unit.h"

#include "base/clock.h"
#include "resolve/vm_readers.h"

#include <fcntl.h>

enum {
    TEXT = 0x10000,
    THREADS = 256
};

static void deinit_nothing(struct vm *vm)
{
    assert_non_null(vm);
}

struct counted_vm {
    struct vm vm;
    unsigned elders;
};

static void count_elder(struct vm *vm, const struct vm *from)
{
    ((struct counted_vm *)vm)->elders = ((const struct counted_vm *)from)->elders + 1;
}

static const struct vm_kind shared_code = {
    .vm_size = sizeof(struct counted_vm), .inherit = count_elder, .deinit = deinit_nothing};
static const struct vm_kind separate_code = {.vm_size = sizeof(struct vm),
                                             .deinit = deinit_nothing};

static void destroy_build(struct object_part *part)
{
    free(part);
}

/* Any ELF file will do for a VM of which no frame is read. */
static struct process make_process(const struct vm_kind *kind, size_t threads)
{
    struct object *object = object_create(OBJECT_FILE, STR("vm"));
    assert_true(object_try_file(object, open("/proc/self/exe", O_RDONLY), true));
    struct vm_build *build = memory_new(struct vm_build);
    *build = (struct vm_build){{destroy_build}, kind};
    object->vm_build = &build->part;
    struct process process = {.living_threads = threads, .vm_text = {TEXT, KIB}};
    address_space_map(&process.space, (struct mapping){TEXT, TEXT + KIB, 0, object});
    object_release(object);
    return process;
}

static struct vm_reader *choose(struct process *process, unsigned most, int32_t tid,
                                uint64_t time_ns)
{
    struct record sample = {.tid = tid, .time_ns = NS_PER_S + time_ns};
    struct vm_reader *reader =
        vm_readers_choose(&(struct vm_options){.most_readers = most}, process, &sample);
    assert_non_null(reader);
    return reader;
}

/* For a second, at 1000 Hz on so many CPUs. Returns how many readers that takes. */
static size_t sample_busy(struct process *process, unsigned most, uint64_t cpus, bool has_run_code)
{
    struct process_vm *shared = choose(process, most, 1, 0)->shared;
    shared->has_run_code = has_run_code;
    for (uint64_t i = 0; i < cpus * 1000; i++)
        choose(process, most, (int32_t)(1 + i % process->living_threads), i * NS_PER_MS / cpus);
    return shared->in_use;
}

static void end_process(struct process *process)
{
    process->vm->destroy(process->vm);
    address_space_deinit(&process->space);
}

TEST(readers_are_added_as_the_load_asks)
{
    const struct {
        size_t threads;
        unsigned most, cpus;
        bool has_run_code;
        size_t readers;
    } loads[] = {{THREADS, 32, 4, true, 1},    {THREADS, 32, 40, true, 8},
                 {THREADS, 32, 256, true, 32}, {THREADS, 5, 256, true, 5},
                 {THREADS, 1, 256, true, 1},   {THREADS, 0, 256, true, 1},
                 {3, 32, 256, true, 3},        {THREADS, 32, 256, false, 1}};
    for (size_t i = 0; i < COUNT_OF(loads); i++) {
        struct process process = make_process(&shared_code, loads[i].threads);
        assert_int_equal(sample_busy(&process, loads[i].most, loads[i].cpus, loads[i].has_run_code),
                         loads[i].readers);
        end_process(&process);
    }
}

TEST(threads_are_spread_over_them_and_each_stays_with_one)
{
    struct process process = make_process(&shared_code, THREADS);
    struct table threads_of = {0};
    assert_int_equal(sample_busy(&process, 8, THREADS, true), 8);
    for (int32_t tid = 2; tid <= 2 * THREADS; tid += 2) {
        struct vm_reader *reader = choose(&process, 8, tid, NS_PER_S);
        assert_ptr_equal(choose(&process, 8, tid, NS_PER_S), reader);
        table_put(&threads_of, (uintptr_t)reader,
                  TABLE_NUMBER(table_get(&threads_of, (uintptr_t)reader).number + 1));
    }
    assert_int_equal(threads_of.count, 8);
    table_each (slot, &threads_of)
        assert_in_range(slot->value.number, THREADS / 16, THREADS / 4);
    table_deinit(&threads_of);
    end_process(&process);
}

TEST(new_readers_inherit_and_idle_ones_are_emptied)
{
    struct process process = make_process(&shared_code, THREADS);
    assert_int_equal(sample_busy(&process, 4, THREADS, true), 4);
    struct process_vm *shared = (struct process_vm *)process.vm;
    struct vm_reader *last = shared->readers.items[3];
    assert_int_equal(((struct counted_vm *)last->vm)->elders, 1);
    vm_add_function(last->vm, STR("knead"), STR(""), STR(""));
    for (uint64_t time_ns = 0; time_ns < 4 * CACHE_TERM_NS; time_ns += NS_PER_S)
        choose(&process, 4, 1, NS_PER_S + time_ns);
    assert_int_equal(shared->in_use, 1);
    assert_int_equal(last->vm->arena.size, 0);
    end_process(&process);
}

TEST(a_thread_with_its_own_code_never_moves)
{
    struct process process = make_process(&separate_code, THREADS);
    struct vm_reader *first = choose(&process, 8, 0, 0);
    first->shared->has_run_code = true;
    struct vm_reader *other = choose(&process, 8, 2, 0);
    assert_int_equal(sample_busy(&process, 8, THREADS, true), 8);
    assert_ptr_equal(choose(&process, 8, 0, 4 * CACHE_TERM_NS), first);
    assert_ptr_equal(choose(&process, 8, 2, 8 * CACHE_TERM_NS), other);
    end_process(&process);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(readers_are_added_as_the_load_asks),
        cmocka_unit_test(threads_are_spread_over_them_and_each_stays_with_one),
        cmocka_unit_test(new_readers_inherit_and_idle_ones_are_emptied),
        cmocka_unit_test(a_thread_with_its_own_code_never_moves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
