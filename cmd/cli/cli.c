#include "cli/cli.h"

#include "base/crew.h"
#include "base/file.h"
#include "base/text.h"
#include "base/version.h"
#include "cli/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum {
    KEY_HELP = 4096,
    KEY_VERSION,
    HELP_COLUMN = 28
};

static const struct cli_option common_options[] = {
    {'q', "quiet", NULL, "print errors only"},
    {KEY_HELP, "help", NULL, "print this help"},
    {KEY_VERSION, "version", NULL, "print the version"},
};

static const struct cli_command *running;
static bool quiet;
static char current_option[64];

const char *cli_name(void)
{
    return running->name;
}

bool cli_is_quiet(void)
{
    return quiet;
}

const char *cli_current_option(void)
{
    return current_option;
}

static void print_message(const char *message)
{
    SCOPED_BUFFER(line);
    buffer_printf(&line, "%s: ", running->name);
    text_add_printable(&line, str_from(message));
    buffer_add_char(&line, '\n');
    progress_erase();
    fputs(buffer_cstr(&line), stderr);
}

static void print_formatted(const char *format, va_list arguments)
{
    char message[2048];
    vsnprintf(message, sizeof message, format, arguments);
    print_message(message);
}

static void emit_notice(void *context, const char *message)
{
    (void)context;
    if (!quiet)
        print_message(message);
}

const struct notices cli_notices = {emit_notice, NULL};

void cli_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_formatted(format, arguments);
    va_end(arguments);
}

int cli_failure(const struct error *error)
{
    if (error->errnum != EPIPE)
        print_message(error->message);
    return EXIT_FAILURE;
}

void cli_usage_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_formatted(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try '%s --help'.\n", running->name);
    exit(EXIT_USAGE);
}

static const struct cli_option *option_at(size_t index)
{
    if (index < running->option_count)
        return &running->options[index];
    index -= running->option_count;
    return index < COUNT_OF(common_options) ? &common_options[index] : NULL;
}

static bool has_letter(const struct cli_option *option)
{
    return option->key && option->key < CLI_LONG_ONLY;
}

static void print_option(FILE *out, const struct cli_option *option)
{
    int width = has_letter(option) ? fprintf(out, "  -%c%s", option->key, option->name ? ", " : "")
                                   : fprintf(out, "      ");
    if (option->name)
        width += fprintf(out, "--%s", option->name);
    if (option->argument)
        width += fprintf(out, str_starts(str_from(option->argument), STR("[=")) ? "%s" : " %s",
                         option->argument);
    if (width > HELP_COLUMN - 2) {
        fputc('\n', out);
        width = 0;
    }
    for (struct str rest = str_from(option->help); rest.len; width = 0) {
        struct str line = str_take_until(&rest, '\n');
        fprintf(out, "%*s%.*s\n", HELP_COLUMN - width, "", STR_ARG(line));
    }
}

static void print_help(FILE *out)
{
    fprintf(out, "usage: %s %s\n\n%s\n", running->name, running->usage, running->about);
    const struct cli_option *option;
    for (size_t i = 0; (option = option_at(i)); i++) {
        if (!option->key)
            fprintf(out, "\n%s:\n", option->help);
        else if (option->help)
            print_option(out, option);
    }
    fprintf(out, "\nExamples:\n%s\nSee man %s.\n", running->examples, running->name);
}

void cli_exit_with_usage(void)
{
    print_help(stderr);
    exit(EXIT_USAGE);
}

static void exit_after_printing(void)
{
    if (fclose(stdout) == 0)
        exit(EXIT_SUCCESS);
    cli_message("standard output: cannot write: %s", strerror(errno));
    exit(EXIT_FAILURE);
}

static void name_current_option(int key)
{
    const struct cli_option *option;
    for (size_t i = 0; (option = option_at(i)) && option->key != key; i++)
        continue;
    if (option && !has_letter(option))
        snprintf(current_option, sizeof current_option, "--%s", option->name);
    else
        snprintf(current_option, sizeof current_option, "-%c", key);
}

static void take_option(int key, const char *word, cli_option_fn *take, void *settings)
{
    name_current_option(key == ':' || key == '?' ? optopt : key);
    switch (key) {
    case ':':
        cli_usage_error("%s needs an argument", current_option);
    case '?':
        if (strcmp(word, "-h") == 0)
            break;
        cli_usage_error("unknown or ambiguous option '%s'",
                        optopt && !str_starts(str_from(word), STR("--")) ? current_option : word);
    case KEY_HELP:
        break;
    case KEY_VERSION:
        printf("%s (pflame) " PFLAME_VERSION "\n", running->name);
        exit_after_printing();
        return;
    case 'q':
        quiet = true;
        return;
    default:
        take(settings, key, optarg);
        return;
    }
    print_help(stdout);
    exit_after_printing();
}

struct cli_words cli_parse(const struct cli_command *command, int argc, char **argv,
                           cli_option_fn *take, void *settings)
{
    running = command;
    /* A closed standard descriptor would be reused for a file, and then written to. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            exit(EXIT_FAILURE);
    SCOPED_BUFFER(letters);
    buffer_add_text(&letters, command->runs_a_command ? "+:" : ":");
    ARRAY(struct option) names = {0};
    const struct cli_option *option;
    for (size_t i = 0; (option = option_at(i)); i++) {
        int kind = option->argument ? required_argument : no_argument;
        if (option->argument && option->argument[0] == '[')
            kind = optional_argument;
        if (has_letter(option)) {
            buffer_add_char(&letters, (char)option->key);
            buffer_fill(&letters, ':', (size_t)kind);
        }
        if (option->name)
            array_push(&names, (struct option){option->name, kind, NULL, option->key});
    }
    array_push(&names, (struct option){0});

    __auto_type next = command->single_dash_long ? getopt_long_only : getopt_long;
    for (int key; (key = next(argc, argv, buffer_cstr(&letters), names.items, NULL)) != -1;)
        take_option(key, argv[optind - 1], take, settings);
    array_deinit(&names);
    return (struct cli_words){argv + optind, (size_t)(argc - optind)};
}

uint64_t cli_integer(const char *argument, uint64_t least, uint64_t most)
{
    uint64_t value;
    if (!str_to_decimal(str_from(argument), &value) || value < least || value > most)
        cli_usage_error("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                        current_option, least, most, argument);
    return value;
}

double cli_number(const char *argument, double least, double most)
{
    char *end;
    double value = strtod(argument, &end);
    if (end == argument || *end || !(value >= least && value <= most))
        cli_usage_error("%s takes a number from %g to %g, not '%s'", current_option, least, most,
                        argument);
    return value;
}

uint64_t cli_duration_ns(const char *argument, uint64_t unit_ns)
{
    char *end;
    double value = strtod(argument, &end);
    if (*end)
        unit_ns = str_to_time_unit_ns(str_from(end));
    bool understood = end != argument && unit_ns;
    value *= (double)unit_ns;
    if (!understood || !(value >= 0 && value < (double)(INT64_MAX / 2)))
        cli_usage_error("%s takes a length of time such as 5, 0.5 or 250ms, not '%s'",
                        current_option, argument);
    return (uint64_t)(value + 0.5);
}

uint64_t cli_size(const char *argument)
{
    static const char units[] = "BKMG";
    struct str text = str_from(argument);
    uint64_t count = 0;
    const char *unit =
        str_take_decimal(&text, &count) && text.len == 1 ? strchr(units, *text.ptr) : NULL;
    int shift = unit ? 10 * (int)(unit - units) : 0;
    if (!unit || !count || count > UINT64_MAX >> shift)
        cli_usage_error("%s takes a size such as 500K, 100M or 2G, not '%s'", current_option,
                        argument);
    return count << shift;
}

const char *cli_existing_path(const char *path)
{
    if (access(path, R_OK) < 0) {
        cli_message("%s: cannot open: %s", path, strerror(errno));
        exit(EXIT_FAILURE);
    }
    return path;
}

const char *cli_separator(const char *argument)
{
    if (!*argument)
        cli_usage_error("%s takes a separator, such as a comma", current_option);
    return strcmp(argument, "\\t") == 0 ? "\t" : argument;
}

size_t cli_choice(struct str argument, const char *choices)
{
    struct str rest = str_from(choices);
    for (size_t index = 0; rest.len; index++)
        if (str_equal(str_take_word(&rest), argument))
            return index;
    cli_usage_error("%s does not take '%.*s'; choose from: %s", current_option, STR_ARG(argument),
                    choices);
}

unsigned cli_default_threads(unsigned most)
{
    cpu_set_t cpus;
    unsigned count = sched_getaffinity(0, sizeof cpus, &cpus) ? most : (unsigned)CPU_COUNT(&cpus);
    return count < most ? count : most;
}

unsigned cli_default_workers(void)
{
    return cli_default_threads(2 * LARGEST_USUAL_CREW) / 2;
}
