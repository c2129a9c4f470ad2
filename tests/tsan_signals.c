/* Linked into the TSan build. gcc 12's runtime allocates a thread's signal state at its first
 * blocking call, and loses a signal that arrives meanwhile. So that call is made before main. */
#include <poll.h>
#include <stddef.h>

__attribute__((constructor)) static void block_once(void)
{
    poll(NULL, 0, 0);
}
