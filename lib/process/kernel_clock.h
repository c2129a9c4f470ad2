/*
 * The clock by which the kernel stamps live records. It is CLOCK_MONOTONIC as it runs outside any
 * time namespace, so inside one it differs from what clock_now_ns() says.
 */
#pragma once

#include "base/clock.h"

uint64_t kernel_clock_now_ns(void);
/* What clock_now_ns() is ahead by, modulo 2^64. */
uint64_t kernel_clock_offset_ns(void);
/* This moment, by this clock and by the time of day. */
struct clock_reference kernel_clock_reference(void);
/* For comparing with the time of a file. */
uint64_t kernel_clock_to_wall_ns(uint64_t time_ns);
/* 0 for a time before this boot. */
uint64_t kernel_clock_from_wall_ns(uint64_t wall_ns);
