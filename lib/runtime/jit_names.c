#include "runtime/jit_names.h"

#include "process/kernel_clock.h"
#include "process/proc.h"
#include "runtime/jit_clock.h"

#define READ_SIZE MIB
#define RECORD_LIMIT (64 * MIB)
#define INFER_AGAIN_AFTER_NS (100 * NS_PER_MS)
#define BETWEEN_SWEEPS_NS (10 * NS_PER_S)
/* So that a function of the map and one of the dump never have the same serial. */
#define FIRST_DUMP_SERIAL (UINT64_C(1) << 62)

struct followed {
    struct jit_code code;
    uint64_t offset; /* of the first byte not yet taken */
    uint64_t size;   /* of the file when last read */
    uint64_t inode;
    enum jit_refusal refusal;
};

struct jit_names {
    struct jit_files *files;
    struct followed map, dump;
    bool are_final;
    uint64_t needed_from_ns; /* no earlier time will be asked about */
    uint64_t swept_ns;

    struct jit_clock clock; /* the dump's */
    struct jit_clocks clocks;
    struct jit_landmarks landmarks;
    uint64_t inferred_at_size;
    bool has_met_ambiguity;
};

struct jit_names *jit_names_create(struct jit_files *files)
{
    struct jit_names *names = memory_new(struct jit_names);
    names->files = files;
    names->dump.code.functions_added = FIRST_DUMP_SERIAL;
    return names;
}

void jit_names_destroy(struct jit_names *names)
{
    if (!names)
        return;
    jit_code_deinit(&names->map.code);
    jit_code_deinit(&names->dump.code);
    free(names);
}

static void follow(struct followed *followed, const struct jit_file *file,
                   size_t (*add)(struct jit_code *, struct str))
{
    const struct file_stamp *stamp = &file->stamp;
    followed->refusal = file->refusal;
    if (!stamp->size || (stamp->inode == followed->inode && stamp->size == followed->size))
        return;
    /* Java writes its map anew each time, so the line we stopped after may no longer be there. */
    char last;
    if (stamp->inode != followed->inode ||
        (add == jit_code_add_map && followed->offset &&
         (jit_file_read(file, &last, 1, followed->offset - 1) != 1 || last != '\n')))
        followed->offset = 0;
    followed->inode = stamp->inode;
    followed->size = stamp->size;

    SCOPED_BUFFER(bytes);
    while (bytes.len < RECORD_LIMIT) {
        ssize_t done = jit_file_read(file, buffer_reserve(&bytes, READ_SIZE), READ_SIZE,
                                     followed->offset + bytes.len);
        if (done <= 0)
            break;
        bytes.len += (size_t)done;
        size_t taken = add(&followed->code, buffer_str(&bytes));
        buffer_consume(&bytes, taken);
        followed->offset += taken;
    }
}

/* The kernel tells of no unmapping, and V8 keeps taking new addresses for what it then gives up. */
static void sweep(struct jit_names *names)
{
    uint64_t now_ns = kernel_clock_now_ns();
    if (names->swept_ns && now_ns < names->swept_ns + BETWEEN_SWEEPS_NS)
        return;
    names->swept_ns = now_ns;
    SCOPED_BUFFER(text);
    maps_lines mapped = {0};
    if (proc_read(names->files->pid, "maps", &text))
        maps_parse(buffer_str(&text), &mapped);
    now_ns = kernel_clock_now_ns();
    if (mapped.count) {
        jit_code_forget_dead_pages(&names->map.code, &mapped, now_ns, names->needed_from_ns);
        jit_code_forget_dead_pages(&names->dump.code, &mapped, now_ns, names->needed_from_ns);
    }
    array_deinit(&mapped);
}

void jit_names_refresh(struct jit_names *names)
{
    names->are_final = names->files->has_ended;
    struct jit_file map = jit_files_open(names->files, JIT_MAP);
    struct jit_file dump = jit_files_open(names->files, JIT_DUMP);
    follow(&names->map, &map, jit_code_add_map);
    follow(&names->dump, &dump, jit_code_add_dump);
    if (dump.stamp.size)
        names->landmarks.written_ns = kernel_clock_from_wall_ns(dump.stamp.modified_ns);
    file_close(&map.fd);
    file_close(&dump.fd);
    if (names->files->is_live && !names->are_final && jit_names_count(names))
        sweep(names);
}

static bool knows_clock(const struct jit_names *names)
{
    return names->clock.ns_per_tick > 0;
}

static bool has_dumped_functions(const struct jit_names *names)
{
    return names->dump.code.functions_added > FIRST_DUMP_SERIAL;
}

/* The samples' own clock is settled for good. Any other may drift, and new records say more. */
static bool should_infer_clock(const struct jit_names *names, uint64_t time_ns)
{
    if (!names->dump.code.times.first || !time_ns ||
        (names->clock.ns_per_tick == 1 && !names->clock.time_ns))
        return false;
    return names->inferred_at_size != names->dump.size ||
           (!knows_clock(names) && time_ns > names->landmarks.sampled_ns + INFER_AGAIN_AFTER_NS);
}

static void infer_clock(struct jit_names *names, uint64_t time_ns)
{
    const struct jit_files *files = names->files;
    const struct jit_dump_times *times = &names->dump.code.times;
    names->inferred_at_size = names->dump.size;
    names->landmarks.started_ns = files->is_live ? kernel_clock_from_wall_ns(files->started_ns) : 0;
    names->landmarks.mapped_ns = files->dump_mapped_ns;
    names->landmarks.sampled_ns = time_ns;
    jit_clocks_read(&names->clocks, times->is_cpu_counter || names->clocks.counter.time_ns);
    struct jit_clock clock = jit_clock_infer(times, &names->landmarks, &names->clocks);
    if (!(clock.ns_per_tick > 0) && !names->clocks.counter.time_ns) {
        jit_clocks_read(&names->clocks, true);
        clock = jit_clock_infer(times, &names->landmarks, &names->clocks);
    }
    if (clock.ns_per_tick > 0)
        names->clock = clock;
}

static const struct jit_function *find(const struct jit_names *names, uint64_t address,
                                       uint64_t time_ns, bool *is_ambiguous)
{
    const struct jit_code *dump = &names->dump.code;
    *is_ambiguous = false;
    const struct jit_function *function =
        knows_clock(names)
            ? jit_code_find(dump, address, jit_clock_reading_at(&names->clock, time_ns))
            : jit_code_find_only(dump, address, is_ambiguous);
    return function || *is_ambiguous ? function : jit_code_find(&names->map.code, address, time_ns);
}

const struct jit_function *jit_names_find(struct jit_names *names, uint64_t address,
                                          uint64_t time_ns)
{
    bool is_ambiguous;
    if (should_infer_clock(names, time_ns))
        infer_clock(names, time_ns);
    const struct jit_function *function = find(names, address, time_ns, &is_ambiguous);
    names->has_met_ambiguity |= is_ambiguous;
    return function;
}

bool jit_names_peek(const struct jit_names *names, uint64_t address, uint64_t time_ns,
                    const struct jit_function **function)
{
    bool is_ambiguous;
    if (should_infer_clock(names, time_ns) || (has_dumped_functions(names) && !knows_clock(names)))
        return false;
    *function = find(names, address, time_ns, &is_ambiguous);
    return true;
}

void jit_names_keep_from(struct jit_names *names, uint64_t time_ns)
{
    names->needed_from_ns = time_ns;
    if (knows_clock(names))
        names->dump.code.earliest_lookup = jit_clock_reading_at(&names->clock, time_ns);
}

uint64_t jit_names_count(const struct jit_names *names)
{
    return names->map.code.functions_added + names->dump.code.functions_added - FIRST_DUMP_SERIAL;
}

bool jit_names_lack_clock(const struct jit_names *names)
{
    return names->has_met_ambiguity;
}

bool jit_names_are_final(const struct jit_names *names)
{
    return names->are_final;
}

uint64_t jit_names_dumped_until_ns(const struct jit_names *names)
{
    if (knows_clock(names))
        return jit_clock_time_of(&names->clock, names->dump.code.times.latest);
    return has_dumped_functions(names) ? names->landmarks.written_ns : 0;
}

enum jit_refusal jit_names_refusal(const struct jit_names *names)
{
    return names->map.refusal ? names->map.refusal : names->dump.refusal;
}
