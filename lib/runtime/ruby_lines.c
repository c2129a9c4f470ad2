#include "runtime/ruby_lines.h"

/*
 * The index tells how many entries of the line table start at or before each word of the
 * instructions. For the first words it has those counts themselves, packed. For the rest it has
 * blocks, with a bit for each word at which an entry starts.
 */
enum {
    WORD = sizeof(uint64_t),
    WORD_BITS = 64,
    DIRECT_POSITIONS = 54,
    DIRECT_COUNT_BITS = 7,
    DIRECT_COUNTS_IN_WORD = 9,

    FIRST_BLOCK = DIRECT_POSITIONS / DIRECT_COUNTS_IN_WORD * WORD,
    BLOCK_SIZE = 80,
    BLOCK_POSITIONS = 512,
    BLOCK_COUNT_BEFORE = 0,
    BLOCK_PARTIAL_COUNTS = 8, /* before each word of its bits but the first */
    PARTIAL_COUNT_BITS = 9,
    BLOCK_BITS = 16
};

static uint64_t unpack(uint64_t word, uint64_t index, unsigned bits)
{
    return word >> index * bits & ((UINT64_C(1) << bits) - 1);
}

static uint64_t count_entries(struct remote *memory, uint64_t index, uint64_t position)
{
    if (position < DIRECT_POSITIONS)
        return unpack(remote_u64(memory, index + position / DIRECT_COUNTS_IN_WORD * WORD),
                      position % DIRECT_COUNTS_IN_WORD, DIRECT_COUNT_BITS);
    position -= DIRECT_POSITIONS;
    uint64_t block = index + FIRST_BLOCK + position / BLOCK_POSITIONS * BLOCK_SIZE;
    uint64_t word = position % BLOCK_POSITIONS / WORD_BITS;
    uint64_t count = remote_u32(memory, block + BLOCK_COUNT_BEFORE);
    if (word)
        count +=
            unpack(remote_u64(memory, block + BLOCK_PARTIAL_COUNTS), word - 1, PARTIAL_COUNT_BITS);
    uint64_t bits = remote_u64(memory, block + BLOCK_BITS + word * WORD);
    return count + (uint64_t)__builtin_popcountll(bits << (WORD_BITS - 1 - position % WORD_BITS));
}

struct ruby_instructions ruby_instructions_of(const struct ruby_read *in, uint64_t body)
{
    return (struct ruby_instructions){
        .start = remote_u64(in->memory, body + RUBY_BODY_INSTRUCTIONS),
        .words = remote_u32(in->memory, body + RUBY_BODY_WORDS),
        .lines = remote_u64(in->memory, body + in->at->body_lines),
        .line_count = remote_u32(in->memory, body + in->at->body_line_count),
        .line_index = remote_u64(in->memory, body + in->at->body_line_index)};
}

uint32_t ruby_line_at(const struct ruby_read *in, const struct ruby_instructions *instructions,
                      uint64_t pc)
{
    if (!ruby_instructions_have(instructions, pc) || !instructions->line_count)
        return 0;
    /* The counter is already past the instruction that is running. */
    uint64_t position = (pc - instructions->start) / WORD;
    position -= position > 0;
    uint64_t count = instructions->line_count == 1
                         ? 1
                         : count_entries(in->memory, instructions->line_index, position);
    if (!count || count > instructions->line_count)
        return 0;
    uint32_t line =
        remote_u32(in->memory, instructions->lines + (count - 1) * RUBY_LINE_ENTRY_SIZE);
    /* eval may number its lines from below 1. */
    return line <= INT32_MAX ? line : 0;
}
