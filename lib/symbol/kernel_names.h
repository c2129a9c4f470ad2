/* Names for the kernel and its modules, from kallsyms or vmlinux, if they match the samples. */
#pragma once

#include "symbol/elf_names.h"

/* Never NULL. Says so in a notice if no names can be had. */
struct kernel_names *kernel_names_create(const struct object *kernel, const struct search *search,
                                         const struct name_options *options);
void kernel_names_destroy(struct kernel_names *names);

/* `object` is the kernel or a module. Leaves `place` alone where there is no name. */
void kernel_names_find(struct kernel_names *names, const struct object *object, uint64_t address,
                       struct place_names *place);
/* With no names at all, or for NULL, the kernel counts as stripped. */
struct name_sources kernel_names_sources(const struct kernel_names *names);

struct build_id kernel_running_build_id(void);
/* The address of _text, or 0 if it is hidden from this user. */
uint64_t kernel_running_text_address(void);
