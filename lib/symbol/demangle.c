/*
 * libiberty keeps all that it needs on the stack, and so by default refuses a C++ name of over 1024
 * bytes. Nor does it limit its time or output, which back references can double again and again.
 * So the output is capped here, and the rare name that may need much stack or time gets a thread.
 *
 * Before 2022, as in Debian 11, it had no limit on the recursion in a Rust name, which can refer to
 * itself, and knew no suffix there. Both are seen to here, whatever its version.
 */
#include "symbol/demangle.h"

#include "base/clock.h"
#include "built_in.h"

#if HAS_DEMANGLE

#include <pthread.h>
#include <setjmp.h>

#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#define LONGEST_RESULT MIB
#define MOST_CPU_SECONDS 1
/* What a caller's thread can spare, and what a thread of its own may have. */
#define SPARE_STACK MIB
#define LARGEST_STACK (256 * MIB)
/* Several times what libiberty's own limit lets a Rust name take. */
#define DEEPEST_RUST_STACK (512 * KIB)

struct job {
    const char *mangled;
    const char *as_rust; /* NULL if it is not to be tried as that */
    int options;
    struct buffer *out;
    size_t start; /* of the result in `out` */
    uintptr_t stack_limit;
    bool succeeded;
    jmp_buf too_long;
};

static void take_output(const char *text, size_t len, void *context)
{
    struct job *job = context;
    if (job->out->len - job->start + len > LONGEST_RESULT ||
        (uintptr_t)__builtin_frame_address(0) < job->stack_limit)
        longjmp(job->too_long, 1);
    buffer_add(job->out, text, len);
}

static void run(struct job *job)
{
    if (setjmp(job->too_long))
        return;
    /* Rust's older names are valid C++ too. */
    job->stack_limit = (uintptr_t)__builtin_frame_address(0) - DEEPEST_RUST_STACK;
    job->succeeded =
        job->as_rust && rust_demangle_callback(job->as_rust, job->options, take_output, job);
    if (job->succeeded)
        return;
    job->out->len = job->start;
    job->stack_limit = 0;
    job->succeeded = cplus_demangle_v3_callback(job->mangled, job->options | DMGL_NO_RECURSE_LIMIT,
                                                take_output, job);
}

static void *run_until_cancelled(void *job)
{
    /* NOLINTNEXTLINE(cert-pos47-c): where libiberty loops, it holds no lock and no memory. */
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    run(job);
    pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, NULL);
    return NULL;
}

/* Goes by its CPU time, so that a busy machine gives the same names as an idle one. */
static void join_or_cancel(pthread_t thread)
{
    clockid_t cpu_clock;
    bool has_clock = pthread_getcpuclockid(thread, &cpu_clock) == 0;
    struct timespec used;
    while (has_clock && clock_gettime(cpu_clock, &used) == 0) {
        if (used.tv_sec >= MOST_CPU_SECONDS) {
            pthread_cancel(thread);
            break;
        }
        uint64_t next_ns = clock_read_ns(CLOCK_REALTIME) + NS_PER_S / 10;
        struct timespec next = {(time_t)(next_ns / NS_PER_S), (long)(next_ns % NS_PER_S)};
        if (pthread_timedjoin_np(thread, NULL, &next) == 0)
            return;
    }
    pthread_join(thread, NULL);
}

static void run_on_own_thread(struct job *job, size_t stack_size)
{
    buffer_reserve(job->out, LONGEST_RESULT); /* so that it is never cancelled in realloc() */
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    if (pthread_attr_setstacksize(&attributes, stack_size) == 0 &&
        pthread_create(&thread, &attributes, run_until_cancelled, job) == 0)
        join_or_cancel(thread);
    pthread_attr_destroy(&attributes);
}

/* At most how many of each a name has. Letters in its identifiers count too. */
struct census {
    size_t templates;            /* I */
    size_t parameter_references; /* RT_, OS1_ */
    size_t back_references;      /* S_, S1_, T_ */
    size_t packs;                /* Dp, sp, sZ, sP */
    size_t conversions;          /* cv */
    size_t long_binders;         /* Rust's for<'a, ...> with dozens of lifetimes: FG10_ */
};

static struct census take_census(const char *name)
{
    struct census census = {0};
    for (const char *at = name; at[0] && at[1]; at++) {
        char first = at[0], second = at[1];
        census.templates += first == 'I';
        census.parameter_references +=
            (first == 'R' || first == 'O') && (second == 'T' || second == 'S');
        census.back_references += (first == 'S' || first == 'T') && second <= '_';
        census.packs += (first == 'D' && second == 'p') ||
                        (first == 's' && (second == 'p' || second == 'Z' || second == 'P'));
        census.conversions += first == 'c' && second == 'v';
        census.long_binders +=
            (first == 'F' || first == 'D') && second == 'G' && strcspn(at + 2, "_") > 1;
    }
    return census;
}

/* Its tree and its recursion grow with the name. It also has a table of scopes by templates. */
static size_t stack_needed(const char *name, const struct census *census)
{
    const size_t for_each_byte = 256, for_each_table_entry = 64;
    return strlen(name) * for_each_byte +
           census->templates * census->parameter_references * for_each_table_entry;
}

/* It searches for a pack, parses a conversion twice, and skips a binder, all without output. */
static bool may_loop_in_silence(const char *name, const struct census *census)
{
    const size_t harmless_back_references = 20, harmless_conversions = 8;
    if (name[1] == 'R')
        return census->long_binders;
    return (census->packs && census->back_references > harmless_back_references) ||
           census->conversions > harmless_conversions;
}

/* Of the back reference at `at`: B, a number in base 62, and _. Beyond `path` if it is none. */
static size_t rust_reference_target(struct str path, size_t at, size_t *work)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    uint64_t number = 0; /* It may overflow, as it does in libiberty. */
    size_t end = at + 1;
    for (; end < path.len && char_is_one_of(path.ptr[end], digits); end++, ++*work)
        number = number * strlen(digits) + (uint64_t)(strchr(digits, path.ptr[end]) - digits);
    return end < path.len && path.ptr[end] == '_' ? number + (end > at + 1) : path.len;
}

/*
 * A loop that prints is caught by the stack that it takes. These steps print nothing before they
 * recurse: N and a letter, I, and a back reference.
 */
static bool rust_path_loops_in_silence(struct str path)
{
    const size_t most_work_for_each_byte = 256;
    size_t work = 0;
    for (size_t start = 0; start < path.len; start++) {
        if (path.ptr[start] != 'B')
            continue;
        for (size_t at = start; at < path.len && char_is_one_of(path.ptr[at], "BIN"); work++) {
            if (work > path.len * most_work_for_each_byte)
                return true;
            char tag = path.ptr[at];
            at = tag == 'B' ? rust_reference_target(path, at, &work) : at + 1 + (tag == 'N');
        }
    }
    return false;
}

/* A copy without a suffix such as ".llvm.7". NULL if it is no Rust name, or a harmful one. */
static char *copy_as_rust(const char *mangled)
{
    struct str path = str_from(mangled);
    if (str_take(&path, STR("_R"))) {
        path = str_take_until(&path, '.');
        return rust_path_loops_in_silence(path) ? NULL
                                                : str_dup(str_between(mangled, str_end(path)));
    }
    /* The older kind ends with "17h", a hash and "E", and may have dots within. */
    while (path.len && !(str_ends(path, STR("E")) && (*str_end(path) == '.' || !*str_end(path))))
        path.len--;
    return path.len ? str_dup(path) : NULL;
}

static bool add_demangled(struct buffer *out, const char *mangled, bool with_signature)
{
    char *as_rust = copy_as_rust(mangled);
    struct job job = {mangled, as_rust,
                      with_signature ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP : 0, out, out->len};
    struct census census = take_census(mangled);
    size_t stack_size = stack_needed(mangled, &census);
    if (stack_size <= SPARE_STACK && !may_loop_in_silence(mangled, &census))
        run(&job);
    else if (stack_size <= LARGEST_STACK)
        run_on_own_thread(&job, stack_size + 2 * SPARE_STACK);
    if (!job.succeeded)
        out->len = job.start;
    free(as_rust);
    return job.succeeded;
}

#else

static bool add_demangled(struct buffer *out, const char *mangled, bool with_signature)
{
    (void)out, (void)mangled, (void)with_signature;
    return false;
}

#endif

void demangle_add(struct buffer *out, const char *name, bool with_signature)
{
    const char *suffix = strchrnul(name, '@');
    char *mangled = name[0] == '_' ? str_dup(str_between(name, suffix)) : NULL;
    bool is_demangled = mangled && add_demangled(out, mangled, with_signature);
    buffer_add_text(out, is_demangled ? suffix : name);
    free(mangled);
}
