#include "annotate/listing.h"

#include "profile/symbol_text.h"
#include "symbol/demangle.h"

#include <inttypes.h>

/* While a listing is filled. */
struct filler {
    struct listing *listing;
    instructions code;
    ARRAY(struct cost) costs; /* by index in `code` */
    uint64_t first_guess;     /* the address past which the code may be out of step */
    struct str inlined_name;
    struct place_names place;
    struct table demangled; /* from the address of a name to its id in `texts`, plus one */
    struct buffer text;
};

int position_compare(struct position a, struct position b)
{
    int order = THREE_WAY(!a.line, !b.line);
    order = order ? order : str_compare(a.file, b.file);
    return order ? order : THREE_WAY(a.line, b.line);
}

int origin_compare(const struct origin *a, const struct origin *b)
{
    int order = position_compare(a->own, b->own);
    order = order ? order : str_compare(a->callee, b->callee);
    return order ? order : position_compare(a->in_callee, b->in_callee);
}

void listing_add_hit(struct listing *listing, const struct hit *hit, uint64_t elf_address)
{
    array_push(&listing->hits, (struct located_hit){hit, elf_address});
    cost_add(&listing->cost, hit->cost);
}

static struct str keep_text(struct filler *filler)
{
    struct str kept = intern_text(&filler->listing->texts, buffer_str(&filler->text));
    filler->text.len = 0;
    return kept;
}

static struct str name_of(struct filler *filler, const struct source_call *call)
{
    if (!call->name)
        return STR(NAME_UNKNOWN);
    struct interner *texts = &filler->listing->texts;
    uint64_t number = table_get(&filler->demangled, (uintptr_t)call->name).number;
    if (!number) {
        demangle_add(&filler->text, call->name, false);
        number = intern(texts, keep_text(filler)) + 1;
        table_add(&filler->demangled, (uintptr_t)call->name, TABLE_NUMBER(number));
    }
    return interner_text(texts, (uint32_t)number - 1);
}

/* The file's name for it tells overloads and clones apart, which the samples' may not. */
static void name_function(struct filler *filler)
{
    struct listing *listing = filler->listing;
    if (!*listing->function.symbol)
        return;
    demangle_add(&filler->text, listing->function.symbol, true);
    struct str signature = keep_text(filler);
    if (str_starts(signature, listing->host))
        listing->host = signature;
    if (!listing->first->is_inlined)
        listing->name = listing->host;
}

static void charge_instruction(struct filler *filler, const struct located_hit *located)
{
    const struct hit *hit = located->hit;
    uint64_t address = located->elf_address;
    size_t after = array_upper_bound(&filler->code, address);
    size_t index = after ? after - 1 : 0;
    const struct instruction *found = &filler->code.items[index];
    uint64_t into = address - found->address;
    bool ends_it = hit->role != HIT_SAMPLED && (into == found->size - 1 || into == found->size);
    if (into && !ends_it && address < filler->first_guess)
        binary_note_disagreement(filler->listing->binary,
                                 "the samples have %" PRIx64
                                 ", which is in the middle of an instruction of its %.*s",
                                 address, STR_ARG(hit->host));
    if (!into && index && hit->role != HIT_SAMPLED)
        index -= hit->role == HIT_CALLER ? found[-1].is_call : found[-1].is_system_call;
    cost_add(&filler->costs.items[index], hit->cost);
}

static struct position position_of(const struct source_call *call)
{
    return call->file && call->line ? (struct position){str_from(call->file), call->line}
                                    : (struct position){0};
}

static void check_line(struct filler *filler, const struct located_hit *located)
{
    struct binary *binary = filler->listing->binary;
    const struct origin *told = &located->hit->origin;
    uint64_t line = told->callee.len ? told->in_callee.line : told->own.line;
    if (located->hit->role != HIT_SAMPLED || !line || !binary->build->has_our_lines)
        return;
    elf_names_find(binary->names, located->elf_address, &filler->place);
    uint64_t found = filler->place.calls.count ? filler->place.calls.items[0].line : 0;
    if (found && found != line)
        binary_note_disagreement(
            binary, "it has line %" PRIu64 " at %" PRIx64 ", where the samples have line %" PRIu64,
            found, located->elf_address, line);
}

/* The DWARF's name for the inlined function. The samples may give it arguments, or no scopes. */
static struct str find_inlined_name(struct filler *filler)
{
    const source_calls *calls = &filler->place.calls;
    struct str told = symbol_without_arguments(filler->listing->first->name), best = told;
    for (size_t i = 0; i < filler->code.count; i++) {
        if (!(filler->costs.items[i].total > 0))
            continue;
        elf_names_find(filler->listing->binary->names, filler->code.items[i].address,
                       &filler->place);
        for (size_t level = 0; level + 1 < calls->count; level++) {
            struct str name = name_of(filler, &calls->items[level]);
            if (str_equal(name, told))
                return name;
            best = name_match(told, name) == MATCH_NONE ? best : name;
        }
    }
    return best;
}

/* False if the code there is the host's, and not the inlined function's. */
static bool find_origin(struct filler *filler, uint64_t address, struct origin *origin)
{
    bool is_inlined = filler->listing->first->is_inlined;
    const source_calls *calls = &filler->place.calls;
    elf_names_find(filler->listing->binary->names, address, &filler->place);
    if (!calls->count)
        return !is_inlined;
    size_t level = calls->count - 1;
    if (is_inlined) {
        do {
            if (level-- == 0)
                return false;
        } while (!str_equal(filler->inlined_name, name_of(filler, &calls->items[level])));
    }
    origin->own = position_of(&calls->items[level]);
    if (level) {
        origin->callee = name_of(filler, &calls->items[0]);
        origin->in_callee = position_of(&calls->items[0]);
    }
    return true;
}

static struct str text_of(struct filler *filler, const struct instruction *instruction)
{
    struct listing *listing = filler->listing;
    if (instruction->target_kind == TARGET_NONE)
        return instruction->text;
    buffer_add_str(&filler->text, instruction->text);
    if (instruction->target_kind == TARGET_DATA)
        buffer_printf(&filler->text, "  # %" PRIx64, instruction->target);
    binary_add_address_name(&filler->text, listing->binary, instruction->target,
                            &listing->function);
    return keep_text(filler);
}

static void list_instructions(struct filler *filler)
{
    struct listing *listing = filler->listing;
    const struct elf_file *file = listing->binary->file;
    uint64_t start = listing->function.start;
    struct str bytes = str_head(elf_file_bytes_at(file, start), listing->function.end - start);
    if (!bytes.len ||
        !disassemble(file->header.e_machine, bytes, start, &listing->texts.arena, &filler->code))
        return;
    array_extend_zeroed(&filler->costs, filler->code.count);
    array_each (instruction, &filler->code)
        if (instruction->is_guess && instruction->address < filler->first_guess)
            filler->first_guess = instruction->address;
    array_each (located, &listing->hits) {
        charge_instruction(filler, located);
        check_line(filler, located);
    }
    if (listing->first->is_inlined)
        filler->inlined_name = find_inlined_name(filler);

    for (size_t i = 0; i < filler->code.count; i++) {
        const struct instruction *instruction = &filler->code.items[i];
        struct listed_instruction listed = {instruction->address, .cost = filler->costs.items[i]};
        if (!find_origin(filler, listed.address, &listed.origin) && !(listed.cost.total > 0))
            continue;
        listed.text = text_of(filler, instruction);
        listed.follows_gap = listing->instructions.count &&
                             array_last(&listing->instructions).address != instruction[-1].address;
        array_push(&listing->instructions, listed);
    }
}

static int by_origin(const void *left, const void *right)
{
    const struct listed_line *a = left, *b = right;
    return origin_compare(&a->origin, &b->origin);
}

bool listing_has_lines(const struct listing *listing)
{
    array_each (line, &listing->lines)
        if (line->origin.own.line)
            return true;
    return false;
}

/* The binary knows the cold lines too. The samples may have lines where it has none. */
static void list_lines(struct listing *listing)
{
    array_each (instruction, &listing->instructions)
        array_push(&listing->lines, (struct listed_line){instruction->origin, instruction->cost});
    if (!listing_has_lines(listing)) {
        listing->lines.count = 0;
        array_each (located, &listing->hits)
            array_push(&listing->lines,
                       (struct listed_line){located->hit->origin, located->hit->cost});
    }
    array_sort(&listing->lines, by_origin);
    struct listed_line *lines = listing->lines.items;
    size_t kept = 0;
    for (size_t i = 0; i < listing->lines.count; i++) {
        if (kept && by_origin(&lines[kept - 1], &lines[i]) == 0)
            cost_add(&lines[kept - 1].cost, lines[i].cost);
        else
            lines[kept++] = lines[i];
    }
    listing->lines.count = kept;
}

void listing_fill(struct listing *listing)
{
    struct filler filler = {listing, .first_guess = UINT64_MAX};
    listing->name = listing->first->name;
    listing->host = listing->first->host;
    if (listing->function.symbol) {
        name_function(&filler);
        list_instructions(&filler);
    }
    list_lines(listing);
    array_deinit(&filler.code);
    array_deinit(&filler.costs);
    array_deinit(&filler.place.calls);
    table_deinit(&filler.demangled);
    buffer_deinit(&filler.text);
}

void listing_deinit(struct listing *listing)
{
    array_deinit(&listing->hits);
    array_deinit(&listing->lines);
    array_deinit(&listing->instructions);
    interner_deinit(&listing->texts);
}
