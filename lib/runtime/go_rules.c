#include "runtime/go_rules.h"

#include "base/cursor.h"

/* Go allows half of this. It keeps the sums below from overflowing. */
#define LARGEST_FRAME (INT32_MAX - 64)

/* An instruction in a Go function. */
struct position {
    const struct code_place *place;
    struct go_function function;
    struct go_frame frame;
    uint64_t record_ready_at; /* the address after its frame record is made, or 0 if it has none */
};

static bool is_one_of(const char *function, const char *const *names)
{
    for (; *names; names++)
        if (symbol_is_part_of(function, *names))
            return true;
    return false;
}

static bool make_root_rule(const char *function, struct unwind_rule *rule)
{
    /* The last two leave a goroutine for the scheduler, and it may be running elsewhere by now. */
    static const char *const roots[] = {"runtime.goexit", "runtime.mstart",    "runtime.rt0_go",
                                        "runtime.mcall",  "runtime.morestack", NULL};
    /* A goroutine's first function returns to goexit, though that never called it. */
    *rule = (struct unwind_rule){.kind = RULE_ROOT,
                                 .is_entry = symbol_is_part_of(function, "runtime.goexit")};
    return is_one_of(function, roots) ||
           (str_starts(str_from(function), STR("_rt0_")) && !strstr(function, "_lib"));
}

static bool follows_call(const struct code_place *place)
{
    return place->is_caller &&
           place->cpu->ends_with_call(str_head(place->file_bytes, place->file_offset + 1));
}

static bool make_rule_from_code(const struct code_place *place, struct unwind_rule *rule)
{
    const struct cpu *cpu = place->cpu;
    return cpu->rule_from_code &&
           cpu->rule_from_code(place->file_bytes, place->file_offset, place->is_caller, rule);
}

struct unwind_rule go_rule_without_table(const struct code_place *place)
{
    struct unwind_rule rule;
    if (make_root_rule(place->function, &rule))
        return rule;
    if (follows_call(place))
        return (struct unwind_rule){.kind = RULE_FRAME_POINTER, .null_fp_is_root = true};
    if (make_rule_from_code(place, &rule))
        return rule;
    return (struct unwind_rule){.kind = RULE_FRAME_POINTER, .needs_proof = true};
}

static struct str code_at(const struct code_place *place, uint64_t address)
{
    return str_skip(place->file_bytes, place->file_offset + (address - place->elf_address));
}

/* After a push, mov %rsp,%rbp. Before Go 1.21, mov %rbp,N(%rsp) and then lea N(%rsp),%rbp. */
static bool take_x86_record(struct str *code, uint32_t frame_size)
{
    uint32_t distance = frame_size - (uint32_t)sizeof(uint64_t);
    bool is_near = distance <= INT8_MAX;
    struct str operand = {(const char *)&distance, is_near ? 1 : sizeof distance};
    if (distance == 0 && str_take(code, STR("\x48\x89\xe5")))
        return true;
    if (distance == 0)
        return str_take(code, STR("\x48\x89\x2c\x24\x48\x8d\x2c\x24"));
    return str_take(code, is_near ? STR("\x48\x89\x6c\x24") : STR("\x48\x89\xac\x24")) &&
           str_take(code, operand) &&
           str_take(code, is_near ? STR("\x48\x8d\x6c\x24") : STR("\x48\x8d\xac\x24")) &&
           str_take(code, operand);
}

/* sub x29, sp, #8, perhaps after the old x29 is stored there. */
static bool take_aarch64_record(struct str *code)
{
    str_take(code, STR("\xfd\x83\x1f\xf8"));
    return str_take(code, STR("\xfd\x23\x00\xd1"));
}

static uint64_t find_record(const struct code_place *place, const struct go_frame *frame)
{
    struct str prologue = code_at(place, frame->made_at);
    struct str rest = prologue;
    bool found = place->cpu == &cpu_aarch64 ? take_aarch64_record(&rest)
                                            : take_x86_record(&rest, frame->first_size);
    return frame->first_size && found ? frame->made_at + (prologue.len - rest.len) : 0;
}

static bool is_in_record(const struct position *at)
{
    return at->record_ready_at && at->frame.size && at->place->elf_address >= at->record_ready_at;
}

/* On aarch64, a frame has its return address at the bottom, and the frame pointer below that. */
static struct unwind_rule make_rule_from_size(const struct position *at)
{
    const struct cpu *cpu = at->place->cpu;
    int32_t word = (int32_t)cpu->word_size;
    bool has_link = cpu->return_column != cpu->pc;
    struct unwind_rule rule = unwind_rule_at_entry(cpu);
    rule.cfa.offset += (int32_t)at->frame.size;
    rule.has_frame_record = is_in_record(at);
    if (rule.has_frame_record)
        rule.fp = has_link ? (struct place){-word, PLACE_SP} : (struct place){-2 * word, PLACE_CFA};
    if (!has_link || !at->frame.size)
        return rule;
    rule.return_address = (struct place){0, PLACE_SP};
    if (!at->record_ready_at && !make_rule_from_code(at->place, &rule))
        rule.kind = RULE_UNKNOWN;
    return rule;
}

static bool has_same_cfa(const struct unwind_rule *a, const struct unwind_rule *b)
{
    return a->cfa.base == b->cfa.base && a->cfa.offset == b->cfa.offset;
}

/* In a function that writes its stack pointer: whether it has yet to, or has put it back. */
static bool is_on_own_stack(const struct position *at, const struct unwind_rule *from_size)
{
    const struct code_place *place = at->place;
    struct unwind_rule scanned;
    if ((at->record_ready_at && !is_in_record(at)) ||
        (make_rule_from_code(place, &scanned) && has_same_cfa(&scanned, from_size)))
        return true;
    return !at->record_ready_at && place->cpu->rule_from_entry &&
           place->cpu->rule_from_entry(code_at(place, at->function.start),
                                       place->elf_address - at->function.start, place->is_caller,
                                       &scanned) &&
           has_same_cfa(&scanned, from_size);
}

static struct unwind_rule make_rule_across_stacks(const struct position *at)
{
    static const char *const never_return[] = {"gogo", "runtime.gogo", "runtime.clone", NULL};
    const struct cpu *cpu = at->place->cpu;
    int32_t word = (int32_t)cpu->word_size;
    if (is_one_of(at->function.name, never_return))
        return (struct unwind_rule){.kind = RULE_ROOT};
    if (!at->record_ready_at && cpu != &cpu_x86_64)
        return (struct unwind_rule){.kind = RULE_UNKNOWN};
    int32_t above_record = cpu == &cpu_aarch64 ? (int32_t)at->frame.size : word;
    return (struct unwind_rule){.kind = RULE_PLACES,
                                .switches_stack = true,
                                .has_frame_record = true,
                                .null_fp_is_root = true,
                                .cfa = {word + above_record, PLACE_FP},
                                .return_address = {word, PLACE_FP},
                                .fp = {0, PLACE_FP}};
}

/* 0 unless a direct call of a Go function ends here. */
static int32_t find_callee_distance(const struct go_table *table, const struct code_place *place)
{
    const uint64_t call_size = 5;
    uint64_t return_address = place->elf_address + 1;
    struct cursor cursor = cursor_over(code_at(place, return_address - call_size));
    bool is_direct = str_take(&cursor.rest, STR("\xe8"));
    int32_t distance = (int32_t)cursor_u32(&cursor);
    uint64_t target = return_address + (uint64_t)distance;
    struct go_function callee;
    return is_direct && go_table_function_at(table, target, &callee) && callee.start == target
               ? distance
               : 0;
}

/* sub $N,%rsp, and a record at the top of those N bytes. */
static bool starts_with_second_record(struct str code)
{
    bool grows = str_take(&code, STR("\x48\x83\xec")) && code.len;
    struct str rest = str_skip(code, 1);
    return grows && take_x86_record(&rest, (uint8_t)*code.ptr);
}

/*
 * Before Go 1.21, assembly for x86-64 that needed no frame made no record either, though it called
 * others: systemstack, asmcgocall and the write barriers. Since then it does, and so crosscall2,
 * which makes its own, has two.
 */
static void allow_for_odd_records(const struct go_table *table, const struct position *at,
                                  struct unwind_rule *rule)
{
    if (at->place->cpu != &cpu_x86_64)
        return;
    rule->hides_caller = !at->frame.first_size && (at->place->is_caller || rule->switches_stack);
    if (!at->place->is_caller)
        return;
    rule->callee_distance = find_callee_distance(table, at->place);
    rule->has_second_record = rule->has_frame_record && at->record_ready_at &&
                              starts_with_second_record(code_at(at->place, at->record_ready_at));
}

/* On aarch64 the signal handler has also pushed the link register, in two words. */
static void allow_for_injection(const struct position *at, struct unwind_rule *rule)
{
    static const char *const injected[] = {"runtime.asyncPreempt", "runtime.sigpanic",
                                           "runtime.sigpanic0", NULL};
    const struct cpu *cpu = at->place->cpu;
    rule->was_injected = is_one_of(at->function.name, injected);
    if (rule->was_injected && cpu->return_column != cpu->pc) {
        rule->link = (struct place){-2 * (int32_t)cpu->word_size, PLACE_CFA};
        rule->cfa.offset -= rule->link.offset;
    }
}

/* A handler returns to the trampoline's start, so that is looked up in the function before it. */
static bool make_signal_rule(const struct position *at, struct unwind_rule *rule)
{
    struct code_place place = *at->place;
    if (str_starts(str_from(at->function.name), STR("runtime.sigreturn")) && !place.is_caller)
        place.file_offset -= place.elf_address - at->function.start;
    else if (!place.is_caller || follows_call(&place))
        return false;
    return make_rule_from_code(&place, rule) && rule->is_signal_frame;
}

/* A child of vfork would overwrite the return address, so: pop %r12; syscall; push %r12. */
static bool make_vfork_rule(const struct code_place *place, struct unwind_rule *rule)
{
    const int32_t r12 = 12;
    const uint64_t instruction_size = 2;
    struct str vfork = STR("\x41\x5c\x0f\x05\x41\x54");
    *rule = (struct unwind_rule){
        .kind = RULE_PLACES, .cfa = {0, PLACE_SP}, .return_address = {r12, PLACE_REGISTER}};
    return place->cpu == &cpu_x86_64 &&
           (str_starts(code_at(place, place->elf_address - instruction_size), vfork) ||
            str_starts(code_at(place, place->elf_address - 2 * instruction_size), vfork));
}

bool go_rule_from_table(const struct go_table *table, const struct code_place *place,
                        struct unwind_rule *rule)
{
    struct position at = {place};
    if (!go_table_function_at(table, place->elf_address, &at.function))
        return false;
    if (make_root_rule(at.function.name, rule) || make_signal_rule(&at, rule) ||
        make_vfork_rule(place, rule))
        return true;
    if (!go_table_frame_at(table, &at.function, place->elf_address, &at.frame) ||
        at.frame.size > LARGEST_FRAME)
        return false;
    at.record_ready_at = find_record(place, &at.frame);
    *rule = make_rule_from_size(&at);
    if (at.function.writes_sp && !is_on_own_stack(&at, rule))
        *rule = make_rule_across_stacks(&at);
    allow_for_odd_records(table, &at, rule);
    allow_for_injection(&at, rule);
    return true;
}
