/*
 * Defines `name` as the NUL-terminated contents of a file, whose path is from the top folder.
 * Link-time optimisation cannot see the definition, so use the name only in the same source file.
 */
#pragma once

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl " #name "\n"                                                                   \
            ".hidden " #name "\n" #name ":\n"                                                      \
            ".incbin \"" path "\"\n"                                                               \
            ".byte 0\n"                                                                            \
            ".popsection");                                                                        \
    extern const char name[]
