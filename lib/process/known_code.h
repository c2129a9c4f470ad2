/* What the consumer of records knows of their code, for a producer that has to follow that code. */
#pragma once

#include "process/tasks.h"

struct known_code {
    struct tasks *tasks;
    /* The address at which the function there starts, or 0. */
    uint64_t (*find_function)(void *context, struct process *process, uint64_t address);
    void *context;
};
