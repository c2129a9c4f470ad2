/* The input of the unwind target: this, then the bytes of the stack. */
#pragma once

#include "unwind/cpu.h"

enum {
    FUNCTIONS = 4,
    FUNCTION_SIZE = 64,
    CODE_SIZE = FUNCTIONS * FUNCTION_SIZE,
    CFI_SIZE = 24,
    CHAIN_DEPTH = 8,
    STACK_ADDRESS = 0x7000
};

enum rule_source {
    FROM_CFI,
    FROM_SIGNAL_CFI,
    FROM_CODE,
    FROM_FRAME_POINTER,
    FROM_ENTRY,
    RULE_SOURCES
};

struct unwind_input {
    uint8_t cpu;
    uint8_t sources[FUNCTIONS]; /* enum rule_source */
    uint8_t cfi[FUNCTIONS][CFI_SIZE];
    char code[CODE_SIZE];
    uint64_t missing_registers;
    uint8_t registers[UNWIND_REGISTERS]; /* each from STACK_ADDRESS up */
    uint64_t kernel_chain[CHAIN_DEPTH];
};
