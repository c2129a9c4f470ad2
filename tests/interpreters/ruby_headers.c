/*
 * Prints the layout of the Ruby whose headers it is built with, as ruby_found.c does ours.
 *
 * Ruby installs no headers of its VM, but for the one that MJIT compiles with, up to 3.2. Define
 * MJIT_HEADER_PATH as that, or VM_SOURCE and include from Ruby's source. With neither, only the
 * public structures are shown.
 */
#if defined(MJIT_HEADER_PATH)
#include MJIT_HEADER_PATH
#elif defined(VM_SOURCE)
#include <vm_core.h>

#include <internal/class.h>
#include <internal/imemo.h>
#include <iseq.h>
#else
#include <ruby.h>
#endif

#include <ruby/version.h>

/* The header of MJIT has the C library's declarations, and not its guards. */
#define AT(type, member) __builtin_offsetof(type, member)
#define SHOW(name, value) __builtin_printf("%s %zu\n", #name, (size_t)(value))
#define VERSION (RUBY_API_VERSION_MAJOR * 10 + RUBY_API_VERSION_MINOR)

static void show_public_objects(void)
{
    SHOW(RUBY_STRING_BYTES, AT(struct RString, as.heap.ptr));
    SHOW(RUBY_ARRAY_EMBEDDED_ITEMS, AT(struct RArray, as.ary));
    SHOW(RUBY_ARRAY_ITEMS, AT(struct RArray, as.heap.ptr));
    SHOW(string_embedded_bytes, AT(struct RString, as.embed.ary));
    SHOW(singleton_flag, RUBY_FL_SINGLETON);
#if VERSION >= 33
    SHOW(RUBY_STRING_LENGTH, AT(struct RString, len));
    SHOW(string_embedded_length, AT(struct RString, len));
#else
    SHOW(RUBY_STRING_LENGTH, AT(struct RString, as.heap.len));
#endif
#if VERSION == 32
    SHOW(string_embedded_length, AT(struct RString, as.embed.len));
#endif
}

#if defined(MJIT_HEADER_PATH) || defined(VM_SOURCE)
static void show_frames(void)
{
    SHOW(RUBY_CONTEXT_STACK, AT(rb_execution_context_t, vm_stack));
    SHOW(RUBY_CONTEXT_STACK_WORDS, AT(rb_execution_context_t, vm_stack_size));
    SHOW(RUBY_CONTEXT_FRAME, AT(rb_execution_context_t, cfp));
    SHOW(RUBY_CONTEXT_THREAD, AT(rb_execution_context_t, thread_ptr));
    SHOW(context_machine_stack, AT(rb_execution_context_t, machine.stack_start));
    SHOW(context_machine_stack_size, AT(rb_execution_context_t, machine.stack_maxsize));
    SHOW(RUBY_THREAD_VM, AT(rb_thread_t, vm));
    SHOW(thread_context, AT(rb_thread_t, ec));
    SHOW(RUBY_FRAME_PC, AT(rb_control_frame_t, pc));
    SHOW(RUBY_FRAME_ISEQ, AT(rb_control_frame_t, iseq));
    SHOW(RUBY_FRAME_ENVIRONMENT, AT(rb_control_frame_t, ep));
    SHOW(frame_size, sizeof(rb_control_frame_t));
}

static void show_code(void)
{
    SHOW(RUBY_ISEQ_BODY, AT(rb_iseq_t, body));
    SHOW(RUBY_BODY_WORDS, AT(struct rb_iseq_constant_body, iseq_size));
    SHOW(RUBY_BODY_INSTRUCTIONS, AT(struct rb_iseq_constant_body, iseq_encoded));
    SHOW(RUBY_BODY_PATHS, AT(struct rb_iseq_constant_body, location.pathobj));
    SHOW(RUBY_BODY_BASE_LABEL, AT(struct rb_iseq_constant_body, location.base_label));
    SHOW(RUBY_BODY_LABEL, AT(struct rb_iseq_constant_body, location.label));
    SHOW(body_lines, AT(struct rb_iseq_constant_body, insns_info.body));
    SHOW(body_line_count, AT(struct rb_iseq_constant_body, insns_info.size));
    SHOW(body_line_index, AT(struct rb_iseq_constant_body, insns_info.succ_index_table));
    SHOW(RUBY_LINE_ENTRY_SIZE, sizeof(struct iseq_insn_info_entry));
}

static void show_methods(void)
{
    SHOW(RUBY_METHOD_DEFINITION, AT(rb_method_entry_t, def));
    SHOW(RUBY_METHOD_CALLED_ID, AT(rb_method_entry_t, called_id));
    SHOW(RUBY_METHOD_OWNER, AT(rb_method_entry_t, owner));
    SHOW(RUBY_DEFINITION_FUNCTION, AT(rb_method_definition_t, body.cfunc.func));
    SHOW(RUBY_DEFINITION_ID, AT(rb_method_definition_t, original_id));
    SHOW(RUBY_SPECIALS_METHOD, AT(struct vm_svar, cref_or_me));
    SHOW(last_operator_id, tLAST_OP_ID);
    SHOW(initial_symbol_count, VERSION >= 40 ? tNEXT_ID : tNEXT_ID - 1);
#if VERSION >= 33
    SHOW(class_name, sizeof(struct RClass) + AT(rb_classext_t, classpath));
    SHOW(class_attached,
         sizeof(struct RClass) + AT(rb_classext_t, as.singleton_class.attached_object));
#endif
}
#endif

int main(void)
{
    show_public_objects();
#if defined(MJIT_HEADER_PATH) || defined(VM_SOURCE)
    show_frames();
    show_code();
    show_methods();
#endif
    return 0;
}
