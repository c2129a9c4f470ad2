/* CRuby: its frames are read from its memory, whether it interprets them or has compiled them. */
#include "runtime/ruby_layout.h"
#include "runtime/ruby_stack.h"
#include "runtime/runtime.h"

static enum native_role role_of(const char *function)
{
    static const char *const loops[] = {"rb_vm_exec", "vm_exec", NULL};
    static const char *const dispatch[] = {
        /* The rest of the loop. */
        "vm_exec_core", "vm_exec_loop", "jit_exec*", "mjit_exec*", "vm_push_frame", "vm_pop_frame",
        "rb_vm_pop_frame*", "vm_opt_*", "vm_ic_hit_p", "vm_getinstancevariable",
        "vm_setinstancevariable",
        /* From an instruction to a method. */
        "vm_sendish", "rb_vm_send*", "rb_vm_opt_send_without_block", "rb_vm_invoke*", "vm_call*",
        "rb_vm_call*", "CALLER_SETUP_ARG", "setup_parameters_complex", "call_cfunc_*",
        "ractor_safe_call_cfunc_*", "builtin_invoker*", "invoke_bf", "vm_invoke_*",
        /* From C to a method or a block. */
        "rb_funcall*", "rb_call0", "rb_call", "rb_yield*", "vm_yield*", "rb_vm_yield*",
        "invoke_block*", "invoke_iseq_block_from_c", "rb_block_call*", "rb_iterate*",
        "iterate_method", NULL};
    if (function_is_one_of(function, loops))
        return ROLE_LOOP;
    return function_is_one_of(function, dispatch) ? ROLE_DISPATCH : ROLE_WORK;
}

static const struct language ruby = {.name = "Ruby",
                                     .object = "[ruby]",
                                     .find_in = ruby_find_in,
                                     .read_stack = ruby_read_stack,
                                     .role_of = role_of,
                                     .has_frames_for_natives = true,
                                     .pairing = PAIR_FROM_ROOT,
                                     .has_jit = true,
                                     .jit_is_called = true};

const struct runtime runtime_ruby = {.language = &ruby};
