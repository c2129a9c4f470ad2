/* What all the JDK's kinds of thread dump share: how a frame is written, and a thread's state. */
#pragma once

#include "import/parser.h"

/* Begins a thread's stack. Its state is unknown until it is set as the sample's event. */
void java_thread_begin(struct import_parser *parser, struct str name, bool lists_virtual);
/* "java.base@21/java.lang.Thread.run(Thread.java:1583)", with the module here, inside or absent. */
void java_thread_add_frame(struct import_parser *parser, struct str text);
/* The frames that follow are of a virtual thread that runs on top of those so far. */
void java_thread_begin_mounted(struct import_parser *parser);
void java_thread_end(struct import_parser *parser);
