#include "unwind/aarch64_scan.h"

#include "base/array.h"
#include "base/table.h"

enum {
    MOST_INSTRUCTIONS = 2000,
    WORD = 8
};

/* A value in terms of the registers at the start of the scan. */
struct value {
    enum place_base base; /* PLACE_SP, PLACE_FP, PLACE_LOST, or PLACE_UNCHANGED for x30's own */
    int64_t offset;
    bool is_loaded; /* what was in memory there */
};

struct tracked {
    struct value value;
    struct value saved_at, saved; /* its last store on this path */
};

struct path {
    uint64_t at;
    struct tracked fp, link, sp;
};

struct scan {
    ARRAY(struct path) pending;
    struct table seen;
};

static const struct value LOST = {PLACE_LOST};

static uint32_t bits(uint32_t instruction, unsigned lowest, unsigned count)
{
    return instruction >> lowest & ((1U << count) - 1);
}

static int64_t signed_bits(uint32_t instruction, unsigned lowest, unsigned count)
{
    int64_t sign = INT64_C(1) << (count - 1);
    return (bits(instruction, lowest, count) ^ sign) - sign;
}

static struct value plus(struct value value, int64_t offset)
{
    value.offset += offset;
    return value.is_loaded || value.base == PLACE_UNCHANGED ? LOST : value;
}

static bool same(struct value a, struct value b)
{
    return a.base != PLACE_LOST && a.base == b.base && a.offset == b.offset &&
           a.is_loaded == b.is_loaded;
}

/* In most operands, 31 is the zero register. NULL if the register is of no interest. */
static struct tracked *general(struct path *path, uint32_t number)
{
    return number == AARCH64_FP ? &path->fp : number == AARCH64_LR ? &path->link : NULL;
}

static struct tracked *general_or_sp(struct path *path, uint32_t number)
{
    return number == AARCH64_SP ? &path->sp : general(path, number);
}

static struct value get(const struct tracked *source)
{
    return source ? source->value : LOST;
}

static void set(struct tracked *target, struct value value)
{
    if (target)
        target->value = value;
}

static void transfer(struct tracked *data, struct value address, bool is_load)
{
    if (!data)
        return;
    if (!is_load) {
        data->saved_at = address;
        data->saved = data->value;
    } else if (same(address, data->saved_at)) {
        data->value = data->saved;
    } else {
        data->value = (struct value){address.base, address.offset, true};
    }
}

/* A load or store of one register or two, at an immediate offset. */
struct access {
    bool is_pair, is_load;
    bool is_word; /* of whole x registers */
    bool writes_back, is_post_index;
    int64_t offset;
};

static bool decode_access(uint32_t instruction, struct access *access)
{
    bool is_vector = bits(instruction, 26, 1);
    uint32_t size = bits(instruction, 30, 2);
    uint32_t indexing = 0; /* 1 after the access, 3 before it */
    *access = (struct access){.is_pair = (instruction & 0x3a000000) == 0x28000000};
    if (access->is_pair) {
        int64_t scale = INT64_C(4) << (is_vector ? size : size / 2);
        access->offset = signed_bits(instruction, 15, 7) * scale;
        access->is_load = bits(instruction, 22, 1);
        access->is_word = !is_vector && size == 2;
        indexing = bits(instruction, 23, 2);
    } else {
        access->is_load = bits(instruction, 22, 2);
        access->is_word = !is_vector && size == 3 && !bits(instruction, 23, 1);
        if ((instruction & 0x3b000000) == 0x39000000) {
            access->offset = (int64_t)bits(instruction, 10, 12) << size;
        } else if ((instruction & 0x3b200000) == 0x38000000) {
            access->offset = signed_bits(instruction, 12, 9);
            indexing = bits(instruction, 10, 2);
        } else {
            return false;
        }
    }
    access->writes_back = indexing % 2;
    access->is_post_index = indexing == 1;
    return true;
}

static void execute_access(struct path *path, uint32_t instruction, const struct access *access)
{
    struct tracked *base = general_or_sp(path, bits(instruction, 5, 5));
    struct value moved = plus(get(base), access->offset);
    struct value address = access->is_post_index ? plus(get(base), 0) : moved;
    bool is_vector = bits(instruction, 26, 1);
    if (!access->is_word)
        address = LOST;
    if (!is_vector && (access->is_load || address.base != PLACE_LOST)) {
        transfer(general(path, bits(instruction, 0, 5)), address, access->is_load);
        if (access->is_pair)
            transfer(general(path, bits(instruction, 10, 5)), plus(address, WORD), access->is_load);
    }
    if (access->writes_back)
        set(base, moved);
}

/* Anything but a branch. Most instructions name what they write in their lowest bits. */
static void execute(struct path *path, uint32_t instruction)
{
    uint32_t target = bits(instruction, 0, 5);
    bool adds_immediate = (instruction & 0xbf800000) == 0x91000000;
    bool may_write_sp = (instruction & 0x3fe00000) == 0x0b200000 || /* add, sub: extended */
                        (instruction & 0x7f800000) == 0x12000000 || /* and: immediate */
                        (instruction & 0xffa0f800) == 0x04205000;   /* addvl, addpl */
    struct access access;
    if (decode_access(instruction, &access)) {
        execute_access(path, instruction, &access);
    } else if (adds_immediate) {
        int64_t amount = (int64_t)bits(instruction, 10, 12) << (bits(instruction, 22, 1) ? 12 : 0);
        struct value source = get(general_or_sp(path, bits(instruction, 5, 5)));
        set(general_or_sp(path, target), plus(source, bits(instruction, 30, 1) ? -amount : amount));
    } else {
        set((may_write_sp ? general_or_sp : general)(path, target), LOST);
    }
}

static struct place place_of(struct value value, struct value unchanged, struct value cfa)
{
    if (same(value, unchanged))
        return (struct place){0, PLACE_UNCHANGED};
    if (!value.is_loaded || value.base != cfa.base || value.offset >= cfa.offset)
        return (struct place){0, PLACE_LOST};
    return (struct place){(int32_t)(value.offset - cfa.offset), PLACE_CFA};
}

static bool make_rule(const struct path *path, struct unwind_rule *rule)
{
    struct value cfa = plus(path->sp.value, 0);
    struct place link = place_of(path->link.value, (struct value){PLACE_UNCHANGED}, cfa);
    if (cfa.base == PLACE_LOST || cfa.offset < 0 || cfa.offset > INT32_MAX ||
        link.base == PLACE_LOST)
        return false;
    *rule = (struct unwind_rule){.kind = RULE_PLACES,
                                 .needs_proof = true,
                                 .cfa = {(int32_t)cfa.offset, (uint8_t)cfa.base},
                                 .return_address = link,
                                 .fp = place_of(path->fp.value, (struct value){PLACE_FP}, cfa)};
    return true;
}

static void add_branch(struct scan *scan, struct path path, int64_t instructions)
{
    path.at += (uint64_t)(instructions * AARCH64_INSTRUCTION_SIZE);
    array_push(&scan->pending, path);
}

enum outcome {
    GOES_ON,
    DEAD_END,
    RETURNS
};

static enum outcome follow(struct scan *scan, struct path *path, uint32_t instruction)
{
    if (instruction == 0xd65f03c0 || (instruction & 0xfffffbff) == 0xd65f0bff) /* ret, retaa */
        return RETURNS;
    if ((instruction & 0xfc000000) == 0x14000000) { /* b */
        add_branch(scan, *path, signed_bits(instruction, 0, 26));
        return DEAD_END;
    }
    if (aarch64_is_call(instruction))
        path->link.value = LOST;
    else if ((instruction & 0xfe000000) == 0xd6000000 || /* br */
             (instruction & 0xffe0001f) == 0xd4200000 || /* brk */
             (instruction & 0xffff0000) == 0)            /* udf */
        return DEAD_END;
    else if ((instruction & 0xff000000) == 0x54000000 || /* b.cond */
             (instruction & 0x7e000000) == 0x34000000)   /* cbz, cbnz */
        add_branch(scan, *path, signed_bits(instruction, 5, 19));
    else if ((instruction & 0x7e000000) == 0x36000000) /* tbz, tbnz */
        add_branch(scan, *path, signed_bits(instruction, 5, 14));
    else
        execute(path, instruction);
    path->at += AARCH64_INSTRUCTION_SIZE;
    return GOES_ON;
}

static bool search_paths(struct scan *scan, struct str code, struct unwind_rule *rule)
{
    while (scan->pending.count) {
        struct path path = scan->pending.items[--scan->pending.count];
        enum outcome outcome = GOES_ON;
        while (outcome == GOES_ON && path.at < code.len &&
               !table_get(&scan->seen, path.at).number && scan->seen.count < MOST_INSTRUCTIONS) {
            table_add(&scan->seen, path.at, TABLE_NUMBER(true));
            outcome = follow(scan, &path, aarch64_instruction_at(code, path.at));
        }
        if (outcome == RETURNS && make_rule(&path, rule))
            return true;
    }
    return false;
}

bool aarch64_scan(struct str code, size_t at, bool is_caller, struct unwind_rule *rule)
{
    struct scan scan = {0};
    array_push(&scan.pending,
               (struct path){.at = at + is_caller,
                             .fp = {{PLACE_FP}, LOST},
                             .link = {{is_caller ? PLACE_LOST : PLACE_UNCHANGED}, LOST},
                             .sp = {{PLACE_SP}, LOST}});
    bool found = search_paths(&scan, code, rule);
    array_deinit(&scan.pending);
    table_deinit(&scan.seen);
    return found;
}
