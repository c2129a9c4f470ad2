#include "calls/boundary.h"

#include "calls/syscalls.h"
#include "samples/event_name.h"

#include <inttypes.h>

static bool take_signed(struct str *text, int64_t *value)
{
    bool negative = str_take(text, STR("-"));
    uint64_t size;
    if (!(str_take(text, STR("0x")) ? str_take_hex : str_take_decimal)(text, &size))
        return false;
    *value = (int64_t)(negative ? -size : size);
    return true;
}

/* "NR 230 (0, 0, 7ffd, 0, 0, 0)" and "NR 230 = 0" */
static bool from_raw_syscall(struct boundary *boundary, struct str text, const char *arch,
                             struct buffer *scratch)
{
    int64_t number;
    if (!str_take(&text, STR("NR ")) || !take_signed(&text, &number))
        return false;
    if (boundary->kind == BOUNDARY_EXIT &&
        !(str_take(&text, STR(" = ")) && take_signed(&text, &boundary->result)))
        return false;
    const char *name = syscall_name(arch, (uint64_t)number);
    if (name) {
        boundary->name = str_from(name);
    } else if (number != -1) {
        scratch->len = 0;
        buffer_printf(scratch, "syscall_%" PRId64, number);
        boundary->name = buffer_str(scratch);
    }
    return boundary->kind == BOUNDARY_EXIT || boundary->name.len;
}

static void name_after_frame(struct boundary *boundary, const struct sample *sample)
{
    const struct frame *host = sample_host_frame(sample);
    boundary->name = host && host->symbol.len ? host->symbol : STR(NAME_UNKNOWN);
    boundary->object = host ? host->object : STR("");
}

/* (55d0c0de1130) sp=0x7ffd4c0ffee8 exits=1 as_free=1 */
static bool from_function(struct boundary *boundary, struct str kind, const struct sample *sample)
{
    const char *field = str_find(sample->trace, STR("sp=0x"));
    struct str rest =
        field ? str_between(field + strlen("sp=0x"), str_end(sample->trace)) : STR("");
    boundary->match = MATCH_STACK_POINTER;
    boundary->kind = str_equal(kind, STR("entry"))  ? BOUNDARY_ENTRY
                     : str_equal(kind, STR("loop")) ? BOUNDARY_LOOP
                                                    : BOUNDARY_EXIT;
    boundary->exits_at_once = str_find(rest, STR("exits=1"));
    name_after_frame(boundary, sample);
    const char *alias = str_find(rest, STR(" " EVENT_ALIAS_PREFIX));
    if (alias) {
        struct str argument = str_between(alias + strlen(" " EVENT_ALIAS_PREFIX), str_end(rest));
        boundary->name = str_take_until(&argument, '=');
    }
    return str_take_hex(&rest, &boundary->sp);
}

/* "probe_app:knead: (401136)" and "probe_app:knead__return: (401136 <- 4011f2)" */
static bool from_probe(struct boundary *boundary, struct str event, const struct sample *sample)
{
    boundary->match = MATCH_NAME;
    boundary->object = str_take_until(&event, ':');
    if (!str_take(&boundary->object, STR("probe_")))
        boundary->object = STR(NAME_KERNEL);
    bool is_return = str_drop(&event, STR("__return"));
    if (!is_return && str_find(sample->trace, STR(" <- "))) {
        /* Older perf names a return probe after the function, with a number. */
        is_return = true;
        if (!str_drop(&event, STR("_ret")))
            str_drop(&event, STR("_1"));
    }
    boundary->kind = is_return ? BOUNDARY_EXIT : BOUNDARY_ENTRY;
    boundary->name = event;
    return true;
}

bool boundary_from_sample(struct boundary *boundary, const struct sample *sample, const char *arch,
                          struct buffer *scratch)
{
    struct str event = sample->event;
    struct str trace = str_trim_left(sample->trace);
    *boundary = (struct boundary){.match = MATCH_SYSCALL, .object = STR(NAME_KERNEL)};
    if (str_take(&event, STR("raw_syscalls:sys_"))) {
        boundary->kind = str_starts(event, STR("enter")) ? BOUNDARY_ENTRY : BOUNDARY_EXIT;
        return from_raw_syscall(boundary, trace, arch, scratch);
    }
    if (str_take(&event, STR("syscalls:sys_"))) {
        boundary->kind =
            str_equal(str_take_until(&event, '_'), STR("enter")) ? BOUNDARY_ENTRY : BOUNDARY_EXIT;
        boundary->name = event_name_base(event);
        return boundary->name.len &&
               (boundary->kind == BOUNDARY_ENTRY || take_signed(&trace, &boundary->result));
    }
    if (str_take(&event, STR(EVENT_FUNCTION_PREFIX)))
        return from_function(boundary, event, sample);
    return str_starts(event, STR("probe")) && event_name_is_tracepoint(event) &&
           from_probe(boundary, event, sample);
}
