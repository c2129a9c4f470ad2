/* What every command does alike: options, messages and exit status. */
#pragma once

#include "base/error.h"
#include "base/str.h"

#include <stdlib.h>

enum {
    EXIT_USAGE = 2
};

/* An option's key is its letter, or, if it has none, a number from here up. */
enum {
    CLI_LONG_ONLY = 256
};

struct cli_option {
    int key;              /* 0 for a heading, which has only `help` */
    const char *name;     /* NULL if it has only a letter */
    const char *argument; /* NULL if it takes none; in brackets if it is optional */
    const char *help;     /* NULL for another spelling, which --help leaves out */
};

struct cli_command {
    const char *name;
    const char *usage; /* after "usage: NAME " */
    const char *about;
    const char *examples;
    const struct cli_option *options; /* -q, --help and --version are added */
    size_t option_count;
    bool runs_a_command;   /* options end at the first operand */
    bool single_dash_long; /* -title is --title, as in Perl */
};

struct cli_words {
    char **items; /* ends with NULL */
    size_t count;
};

typedef void cli_option_fn(void *settings, int key, const char *argument);

/* Calls `take` for each option and returns the operands. Exits on --help and on wrong usage. */
struct cli_words cli_parse(const struct cli_command *command, int argc, char **argv,
                           cli_option_fn *take, void *settings);

/* These read the current option's argument, and exit if it is not in the range. */
uint64_t cli_integer(const char *argument, uint64_t least, uint64_t most);
double cli_number(const char *argument, double least, double most);
/* A length of time in `unit_ns`, unless it ends in us, ms, s, m, h or d. */
uint64_t cli_duration_ns(const char *argument, uint64_t unit_ns);
/* A number of bytes, which ends in B, K, M or G. */
uint64_t cli_size(const char *argument);
/* A file or folder that can be read. Any other is a failure, not wrong usage. */
const char *cli_existing_path(const char *path);
/* A separator of columns; "\t" is a tab. */
const char *cli_separator(const char *argument);
/* The index of `argument` among the space-separated `choices`. */
size_t cli_choice(struct str argument, const char *choices);
/* "--width", or "-j". */
const char *cli_current_option(void);

/* One thread for each CPU that this process may use, up to `most`. */
unsigned cli_default_threads(unsigned most);

/* Of prec and pscript, whose stages run side by side. */
#define CLI_WORKERS_OPTION                                                                         \
    {                                                                                              \
        'j', "threads", "N",                                                                       \
            "use up to N threads in each stage (default: half the CPUs, up to 32)"                 \
    }
unsigned cli_default_workers(void);

/* To stderr, unless -q was given. Control characters in names never reach the terminal. */
extern const struct notices cli_notices;
PRINTF_LIKE(1) void cli_message(const char *format, ...);
/* Prints the error and returns EXIT_FAILURE. */
int cli_failure(const struct error *error);
_Noreturn PRINTF_LIKE(1) void cli_usage_error(const char *format, ...);
_Noreturn void cli_exit_with_usage(void);
const char *cli_name(void);
bool cli_is_quiet(void);
