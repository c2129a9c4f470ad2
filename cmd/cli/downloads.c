#include "cli/downloads.h"

#include "cli/filter.h"

#include <stdatomic.h>

static struct downloads *_Atomic downloads;

static bool skip_downloads(void)
{
    downloads_skip(downloads);
    return downloads_are_busy(downloads);
}

struct downloads *cli_downloads_start(void)
{
    downloads = downloads_create(&cli_notices);
    filter_call_on_stop(skip_downloads);
    return downloads;
}

void cli_downloads_end(void)
{
    downloads_destroy(atomic_exchange(&downloads, NULL));
}
