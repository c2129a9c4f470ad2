/*
 * Which programs of the command's tree had their heaps sampled. The kernel tells of every exec, and
 * the library greets from each program that it runs in. Any that did not greet was left out.
 */
#pragma once

#include "event/record.h"
#include "heap/shared.h"

/* Why a program's heap is not in the profile. */
enum gap {
    GAP_NONE,
    GAP_NO_LIBRARY,
    GAP_SETUID,
    GAP_OWN_MALLOC,
    GAP_GO,
    GAPS
};

const char *gap_cause(enum gap gap);
#define HEAP_ADVICE "-e page-faults shows where any program first touches its memory"

struct gap_programs {
    size_t count;
    ARRAY(char *) names; /* of the first few */
    bool has_more_names;
};

/* Zeroed is ready for use. */
struct coverage {
    struct table processes; /* that are running, by pid */
    struct gap_programs gaps[GAPS];
    int32_t command_pid;
    uint64_t latest_ns;
    bool has_warned;
    bool lost_track; /* as records were lost */
};

/* Takes every record of the kernel's, in order. */
void coverage_update(struct coverage *coverage, const struct record *record);
/* False if there is no such process in the tree. */
bool coverage_note_message(struct coverage *coverage, int32_t pid, enum heap_message_kind kind);
/* Says once if the command itself has a gap, so that nobody waits an hour for an empty profile. */
void coverage_warn_of_command(struct coverage *coverage, const struct notices *notices);
/* Counts the programs that are running too, but for any that has only just started. */
void coverage_settle(struct coverage *coverage);
/* Whether some process of the tree may be running now. */
bool coverage_has_survivors(const struct coverage *coverage);
void coverage_deinit(struct coverage *coverage);
