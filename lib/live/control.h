/* perf's --control: commands come by one descriptor, and each is acknowledged on another. */
#pragma once

#include "base/error.h"

enum control_command {
    CONTROL_NONE, /* none has come, or none that is acknowledged */
    CONTROL_ENABLE,
    CONTROL_DISABLE,
    CONTROL_STOP,
    CONTROL_PING, /* or any other that has no effect */
};

/* The descriptors stay open until the exit. */
struct control {
    int fd;     /* -1 if there is none, or its writers have gone */
    int ack_fd; /* or -1 */
    const struct notices *notices;
};

/* Whether it is fifo:CTL[,ACK] or fd:CTL[,ACK]. */
bool control_is_valid(const char *spec);
/* For a valid one, before this process has opened descriptors that it could mean. */
MUST_CHECK bool control_open(struct control *control, const char *spec,
                             const struct notices *notices, struct error *error);

/* Neither of these ever waits. */
enum control_command control_take(struct control *control);
void control_acknowledge(const struct control *control);
