/* What prec says at the end of --heap or --leaks: which memory is not in the profile, and why. */
#pragma once

#include "session/closing_report.h"

void heap_report(const struct recording_request *request, const struct run *run,
                 const struct recording_outcome *all);
