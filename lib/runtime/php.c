/* PHP: its frames are read from its memory, unless its JIT writes a perf map. */
#include "runtime/php_layout.h"
#include "runtime/php_stack.h"
#include "runtime/runtime.h"
#include "symbol/symtab.h"

static enum native_role role_of(const char *function)
{
    static const char *const dispatch[] = {
        /* Into the loop. */
        "zend_execute", "zend_execute_script*", "dtrace_execute_*", "execute_internal",
        /* The instructions. The parts that they share are told below. */
        "ZEND_*", "zend_init_func_execute_data",
        /* An internal function has a frame under its name in PHP. */
        "zif_*", "zim_*", "zflf_*", "zend_closure_internal_handler",
        /* From C to a function or method. */
        "zend_call_known_*", "zend_call_method*", "_call_user_function_impl",
        "zend_fcall_info_call", "zend_std_call_*", "zend_user_it_*",
        /* Into a generator, an iterator or a fiber. */
        "zend_generator_resume", "zend_generator_iterator_*", "zend_generator_ensure_initialized",
        "zend_generator_rewind", "zend_fe_reset_iterator", "zend_fiber_trampoline",
        "zend_fiber_execute", NULL};
    static const char *const operators[] = {
        /* Properties, indexes and conversions, which an object may have methods for. */
        "zend_std_*", "zend_fetch_dimension_*", "zval_get_string_func", "zval_try_get_string_func",
        /* Sorting, which would split its callback among the levels of its recursion. */
        "php_usort", "zend_array_sort*", "zend_hash_sort*", "zend_sort*", "zend_insert_sort*",
        "php_array_user_*", "call_user_compare", NULL};
    if (symbol_is_part_of(function, "execute_ex"))
        return ROLE_LOOP;
    if (symbol_is_part_of(function, "zend_call_function"))
        return ROLE_CALLER;
    if (strstr(function, "_helper_SPEC") || function_is_one_of(function, dispatch))
        return ROLE_DISPATCH;
    return function_is_one_of(function, operators) ? ROLE_OPERATOR : ROLE_WORK;
}

/* Regular expressions are compiled by default. The name has a prefix if PHP brings its own PCRE. */
static bool calls_jit_code(const char *function)
{
    return strstr(function, "pcre2_jit_match");
}

static const struct language php = {.name = "PHP",
                                    .object = "[php]",
                                    .find_in = php_find_in,
                                    .read_stack = php_read_stack,
                                    .role_of = role_of,
                                    .pairing = PAIR_LAGGING,
                                    .has_jit = true,
                                    .calls_jit_code = calls_jit_code};

const struct runtime runtime_php = {.language = &php};
