/*
 * The source text around the lines that have weight, for --source. It is read from the files that
 * the input names, and goes into the payload:
 *
 *     <source file="0" first="12">lines 12, 13 and so on, printable and with no tabs</source>
 *     <source file="1" problem="No such file or directory"/>
 */
#pragma once

#include "flame/graph.h"

/* What is left out, and why, goes to the options' notices. */
void excerpts_write(const struct graph *graph, struct writer *out);
