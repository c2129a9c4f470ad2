#include "unwind/cpu.h"

#include "base/cursor.h"
#include "base/version.h"
#include "built_in.h"

#include <elf.h>

const struct cpu *cpu_find(const char *arch, bool is_32_bit)
{
    struct str name = str_from(arch);
    if (str_starts(name, STR("x86")) || (str_starts(name, STR("i")) && str_ends(name, STR("86"))))
        return is_32_bit ? &cpu_i386 : &cpu_x86_64;
    if (str_equal(name, STR("aarch64")) || str_equal(name, STR("arm64")))
        return is_32_bit ? NULL : &cpu_aarch64;
    return NULL;
}

const struct cpu *cpu_host(void)
{
    return cpu_find(HOST_ARCH, false);
}

bool cpu_can_decode(unsigned elf_machine)
{
    return HAS_CAPSTONE || elf_machine == EM_AARCH64;
}

void registers_from_perf(struct registers *registers, const struct cpu *cpu, uint64_t perf_mask,
                         struct str values)
{
    struct cursor cursor = cursor_over(values);
    registers->known = 0;
    for (; perf_mask && cursor.rest.len; perf_mask &= perf_mask - 1) {
        unsigned number = (unsigned)__builtin_ctzll(perf_mask);
        uint64_t value = cursor_u64(&cursor);
        if (number < cpu->perf_register_count && cpu->perf_to_dwarf[number] != NO_REGISTER)
            registers_set(registers, cpu->perf_to_dwarf[number],
                          cpu->word_size == sizeof(uint32_t) ? (uint32_t)value : value);
        else if (cpu->perf_extended_mask >> number & 1)
            registers_set(registers, number, value);
    }
}
