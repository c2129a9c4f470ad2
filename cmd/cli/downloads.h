/* The downloads of a filter that looks for debug files. The first Ctrl-C skips them. */
#pragma once

#include "symbol/download.h"

/* As downloads_create(), and so may be NULL. */
struct downloads *cli_downloads_start(void);
void cli_downloads_end(void);
