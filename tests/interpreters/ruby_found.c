#include "found.h"

#include "runtime/ruby_layout.h"

#define SHOW_OFFSET(name) printf("%s %d\n", #name, name)

static void show_shared_offsets(void)
{
    SHOW_OFFSET(RUBY_CONTEXT_STACK);
    SHOW_OFFSET(RUBY_CONTEXT_STACK_WORDS);
    SHOW_OFFSET(RUBY_CONTEXT_FRAME);
    SHOW_OFFSET(RUBY_CONTEXT_THREAD);
    SHOW_OFFSET(RUBY_THREAD_VM);
    SHOW_OFFSET(RUBY_FRAME_PC);
    SHOW_OFFSET(RUBY_FRAME_ISEQ);
    SHOW_OFFSET(RUBY_FRAME_ENVIRONMENT);
    SHOW_OFFSET(RUBY_ISEQ_BODY);
    SHOW_OFFSET(RUBY_BODY_WORDS);
    SHOW_OFFSET(RUBY_BODY_INSTRUCTIONS);
    SHOW_OFFSET(RUBY_BODY_PATHS);
    SHOW_OFFSET(RUBY_BODY_BASE_LABEL);
    SHOW_OFFSET(RUBY_BODY_LABEL);
    SHOW_OFFSET(RUBY_LINE_ENTRY_SIZE);
    SHOW_OFFSET(RUBY_METHOD_DEFINITION);
    SHOW_OFFSET(RUBY_METHOD_CALLED_ID);
    SHOW_OFFSET(RUBY_METHOD_OWNER);
    SHOW_OFFSET(RUBY_DEFINITION_FUNCTION);
    SHOW_OFFSET(RUBY_DEFINITION_ID);
    SHOW_OFFSET(RUBY_SPECIALS_METHOD);
    SHOW_OFFSET(RUBY_STRING_LENGTH);
    SHOW_OFFSET(RUBY_STRING_BYTES);
    SHOW_OFFSET(RUBY_ARRAY_EMBEDDED_ITEMS);
    SHOW_OFFSET(RUBY_ARRAY_ITEMS);
}

static void show_layout(const struct interpreter *interpreter)
{
    const struct ruby_layout *at = &((const struct ruby *)interpreter)->at;
    SHOW(at, context_machine_stack);
    SHOW(at, context_machine_stack_size);
    SHOW(at, thread_context);
    SHOW(at, frame_size);
    SHOW(at, body_lines);
    SHOW(at, body_line_count);
    SHOW(at, body_line_index);
    SHOW(at, string_embedded_length);
    SHOW(at, string_embedded_bytes);
    SHOW(at, class_name);
    SHOW(at, class_attached);
    SHOW(at, singleton_flag);
    SHOW(at, last_operator_id);
    SHOW(at, initial_symbol_count);
    SHOW(interpreter, loop_start);
    SHOW(interpreter, dispatch_start);
    show_shared_offsets();
}
