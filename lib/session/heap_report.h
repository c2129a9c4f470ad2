/* What prec says at the end of --heap or --leaks: which memory is not in the profile, and why. */
#pragma once

#include "heap/source.h"
#include "session/run.h"

void heap_report(const struct heap_outcome *outcome, const struct run *run,
                 const struct notices *notices);
