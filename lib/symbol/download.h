/* Files from the debuginfod servers in DEBUGINFOD_URLS, through the client's cache. */
#pragma once

#include "base/build_id.h"

enum download_kind {
    DOWNLOAD_DEBUG_FILE,
    DOWNLOAD_EXECUTABLE,
};

bool download_has_servers(void);
/* An open file, or -1. */
int download_file(const struct build_id *id, enum download_kind kind,
                  const struct notices *notices);
