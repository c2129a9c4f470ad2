/* From the names that a JVM keeps, such as "org/example/Oven$Tray", to those that are shown. */
#pragma once

#include "base/buffer.h"

/* With dots, and without the address or counter that the JVM gives a class that it generates. */
void hotspot_class_name_add(struct buffer *out, struct str class_name);
/* "org/example/Oven.java": a class file names its source, and the folders follow the package. */
void hotspot_source_path_add(struct buffer *out, struct str class_name, struct str source);
