#include "cli/signals.h"

#include "base/clock.h"

#include <stdatomic.h>

#define ECHO_NS (50 * NS_PER_MS)

bool signal_is_repeat(void)
{
    static _Atomic uint64_t first_ns;
    uint64_t now_ns = clock_now_ns();
    uint64_t none = 0;
    atomic_compare_exchange_strong(&first_ns, &none, now_ns);
    return now_ns > first_ns + ECHO_NS;
}

void signal_handle_unless_ignored(int signal_number, const struct sigaction *action)
{
    struct sigaction old;
    if (sigaction(signal_number, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
        sigaction(signal_number, action, NULL);
}
