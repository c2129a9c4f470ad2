/* What pdiff's gates say on stderr. The operands, OLD and NEW, name the sides. */
#pragma once

#include "cli/cli.h"
#include "gate/share_growth.h"
#include "gate/slowdown.h"

void verdicts_tell_shares(const struct comparison *comparison, const growths *found,
                          struct cli_words operands);
void verdicts_tell_slowdown(const struct comparison *comparison, const struct slowdown *slowdown,
                            struct cli_words operands);
