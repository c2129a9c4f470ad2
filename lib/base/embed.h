/*
 * Defines `name` as the NUL-terminated contents of a file, whose path is from the top folder, and
 * `name`_size as their size without the NUL.
 * Link-time optimisation cannot see the definition, so use the name only in the same source file.
 */
#pragma once

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n"                                                               \
            ".globl " #name "\n"                                                                   \
            ".hidden " #name "\n" #name ":\n"                                                      \
            ".incbin \"" path "\"\n"                                                               \
            "1: .byte 0\n"                                                                         \
            ".balign 4\n"                                                                          \
            ".globl " #name "_size\n"                                                              \
            ".hidden " #name "_size\n" #name "_size:\n"                                            \
            ".4byte 1b - " #name "\n"                                                              \
            ".popsection");                                                                        \
    extern const unsigned name##_size;                                                             \
    extern const char name[]
