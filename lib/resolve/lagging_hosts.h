/*
 * Finds the hosts for a language whose loops lag: a frame is current before the call of the loop
 * that will run it, and its caller is current again before that call ends. So the innermost run may
 * have no loop yet, and a loop may have no run left, however far it is from the leaf.
 *
 * Runs and loops are paired from the root, where they agree. A run's `host_address`, if it is on
 * the native stack, is between its host and the next loop out.
 */
#pragma once

#include "resolve/native_frames.h"

/*
 * Replaces `hosts`, of which several in a row may be the same. Takes a run that has yet to start
 * out of `frames`. False if they cannot be the frames of this native stack.
 */
bool lagging_hosts_find(const native_frames *natives, bool is_whole,
                        struct interpreted_frames *frames, run_hosts *hosts);
