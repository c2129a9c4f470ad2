/*
 * The clock by which the kernel stamps live records. It is CLOCK_MONOTONIC as it runs outside any
 * time namespace, so inside one it differs from what clock_now_ns() says.
 */
#pragma once

#include <stdint.h>

uint64_t kernel_clock_now_ns(void);
