#include "load/lookalikes.h"

#include "base/scan.h"
#include "base/text.h"
#include "import/gunzip.h"
#include "import/json.h"
#include "import/pprof_tables.h"

#include <fnmatch.h>

#define MOST_SIGNS 7
#define DOCUMENT_PROBE (16 * KIB)
#define LONGEST_SIGN 256
#define RECORD_INSTEAD "record the program with prec"

/* A format, and signs of which any one gives it away. */
struct signs {
    struct lookalike format;
    const char *signs[MOST_SIGNS];
};

const struct lookalike lookalike_json = {
    "JSON", .advice = "of that, pcollapse reads only --from cpuprofile and --from speedscope"};
const struct lookalike lookalike_gzip = {"compressed with gzip", .advice = "pipe it through zcat"};
const struct lookalike lookalike_dtrace = {"the output of DTrace", "dtrace"};

/* The signs are first bytes. */
static const struct signs files[] = {
    {{"compressed with zstd", .advice = "pipe it through zstdcat"}, {"\x28\xb5\x2f\xfd"}},
    {{"compressed with xz", .advice = "pipe it through xzcat"}, {"\xfd\x37zXZ"}},
    {{"compressed with bzip2", .advice = "pipe it through bzcat"}, {"BZh9"}},
    {{"compressed with lz4", .advice = "pipe it through lz4cat"}, {"\x04\x22\x4d\x18"}},
    {{"a zip archive", .advice = "pipe the file it holds from unzip -p"}, {"PK\x03\x04"}},
    {{"a program, not a profile", .advice = "record it with prec -- PROGRAM"}, {"\177ELF"}},
    {{"XML or a finished SVG, not a profile", .advice = "open it in a browser"},
     {"<?xml", "<svg "}},
    {{"a web page, not a profile", .advice = "open it in a browser"},
     {"<!DOCTYPE ", "<!doctype ", "<html"}},
    {{"UTF-16 text", .advice = "convert it with iconv -f UTF-16 -t UTF-8"},
     {"\xff\xfe", "\xfe\xff"}},
    {{"an SQLite database", .advice = "query it with sqlite3"}, {"SQLite format 3"}},
    {{"a perf.data recording", .advice = "turn it into samples with pscript"},
     {"PERFILE2", "2ELIFREP", "PERFFILE"}},
};

/* The same, where the sign is short enough to start a name too, and so must be followed by a NUL.
 */
static const struct signs binaries[] = {
    {{"a Java Flight Recording", .advice = "fold it with async-profiler's jfrconv"}, {"FLR"}},
    {{"a profile for gprof", .advice = RECORD_INSTEAD}, {"gmon"}},
    {{"an execution trace of Go", .advice = "open it with go tool trace"}, {"go 1."}},
    {{"a trace of .NET", .advice = "dotnet-trace convert turns it into a speedscope file"},
     {"Nettrace"}},
};

/* The signs are keys, of which the first to appear counts. */
static const struct signs documents[] = {
    {{"a speedscope file", "speedscope"},
     {"speedscope.app/", "\"profiles\"", "\"activeProfileIndex\""}},
    {{"a heap profile of V8, or a CPU profile in its old form",
      .advice = "open it in Chrome's DevTools"},
     {"\"head\"", "\"snapshot\""}},
    {{"a CPU profile from node or Chrome", "cpuprofile"}, {"\"callFrame\"", "\"timeDeltas\""}},
    {{"a trace, which may have Chrome's JavaScript samples", "cpuprofile"},
     {"\"traceEvents\"", "\"ph\""}},
    {{"a Java thread dump", "jstack"}, {"\"threadDump\""}},
    {{"a profile for the Firefox Profiler", .advice = "open it there"},
     {"\"preprocessedProfileVersion\"", "\"stackTable\"", "\"stackwalk\""}},
};

/* The signs are patterns for fnmatch() that a whole line must match. */
static const struct signs texts[] = {
    {{"the output of bpftrace", "bpftrace"},
     {"Attach* [0-9]* probe*", "@*\\[", "@*\\[*]:*", "@*\\[*,"}},
    {{"the output of a bcc tool", "bcc"},
     {"Sampling at * stack*", "Tracing * time (us) *", "Tracing * functions for \"*",
      "- * ([0-9]*)", "waker:  *", "target:  *"}},
    {{"the output of DTrace", "dtrace"}, {"dtrace: *", "CPU *ID *FUNCTION:NAME"}},
    {{"a backtrace from gdb", "gdb"},
     {"#0  0x* in *", "#0  [!0]*", "Thread [0-9]* (*):", "(gdb) *"}},
    {{"a list of stacks from eu-stack", "gdb"}, {"TID [0-9]*:"}},
    {{"a Java thread dump", "jstack"},
     {"Full thread dump *", "\"*\" *prio=*", "\"*\" #[0-9]*", "java.lang.Thread.State: *",
      "#[0-9] \"*\"*", "#[0-9][0-9] \"*\"*", "\"*\" *Id=[0-9]* *"}},
    {{"a file of the kernel's function profiler", .advice = "give it to pcalls"},
     {"Function  *Hit *Time*"}},
    {{"a report from perf", .advice = "read its recording with pscript"},
     {"# Overhead *", "# Children  *Self *", "# Samples: * of event*", "Percent*|*Source code*"}},
    {{"a dump of perf's records", .advice = "read their recording with pscript"},
     {"0x*\\[0x*]: event: [0-9]*"}},
    {{"a table of counts from perf stat or pstat", .advice = RECORD_INSTEAD},
     {"Performance counter stats for *"}},
    {{"a dump from py-spy", .advice = "use py-spy record --format speedscope"},
     {"Python v[0-9].*"}},
    {{"a summary from rbspy", .advice = "use rbspy record --format speedscope"},
     {"% self  % total  name"}},
    {{"a report from async-profiler", .advice = "run that with -o collapsed, for pflame"},
     {"--- Execution profile ---", "--- [0-9]* (*%), [0-9]* sample*"}},
    {{"a profile of Go as text", .advice = "write it with debug=0, for pcollapse --from pprof"},
     {"heap profile: [0-9]*", "* profile: total [0-9]*",
      "--- contention:", "--- mutex:", "goroutine [0-9]* *]:"}},
    {{"a report from pprof", .advice = "give the profile itself to pcollapse --from pprof"},
     {"PeriodType: *", "Showing nodes accounting for *", "-----------+----*"}},
    {{"a profile for KCachegrind, which has no whole stacks", .advice = RECORD_INSTEAD},
     {"# callgrind format", "events: [A-Z]*", "fn=*"}},
    {{"a report from gprof, which has no whole stacks", .advice = RECORD_INSTEAD},
     {"Flat profile:", "index % time  *"}},
    {{"a report from cProfile, which has no whole stacks", .advice = RECORD_INSTEAD},
     {"ncalls  tottime  *"}},
    {{"a profile from massif", .advice = "record the program with prec --heap"}, {"mem_heap_B=*"}},
    {{"a profile from heaptrack", .advice = "fold it with heaptrack_print -F, for pflame"},
     {"v [0-9][0-9a-f][0-9a-f][0-9a-f][0-9a-f] [0-9]", "MOST CALLS TO ALLOCATION FUNCTIONS"}},
    {{"the output of strace", .advice = "record the program with prec --syscalls"},
     {"*execve(\"*) = 0*", "% time  *seconds  usecs/call *", "*+++ exited with [0-9]* +++"}},
    {{"a report from a sanitizer or valgrind", .advice = RECORD_INSTEAD}, {"==[0-9]*==*"}},
};

static const struct lookalike *find_by_prefix(const struct signs *table, size_t count,
                                              struct str start)
{
    for (const struct signs *row = table; row < table + count; row++)
        for (size_t i = 0; i < MOST_SIGNS && row->signs[i]; i++)
            if (str_starts(start, str_from(row->signs[i])))
                return &row->format;
    return NULL;
}

static bool take_token(struct str *text, struct str token)
{
    while (text->len && char_is_one_of(text->ptr[0], " \t\r\n"))
        *text = str_skip(*text, 1);
    return str_take(text, token);
}

/* A folded stack can start with "{main}" or "[unknown]". */
static const struct lookalike *find_document(struct str start)
{
    str_take(&start, BYTE_ORDER_MARK);
    start = str_head(start, DOCUMENT_PROBE);
    struct str rest = start;
    take_token(&rest, STR("["));
    if (!take_token(&rest, STR("{")) || !take_token(&rest, STR("\"")) || json_starts_as_log(start))
        return NULL;
    const struct lookalike *found = &lookalike_json;
    const char *first = str_end(start);
    for (const struct signs *row = documents; row < documents + COUNT_OF(documents); row++) {
        for (size_t i = 0; i < MOST_SIGNS && row->signs[i]; i++) {
            const char *at = str_find(start, str_from(row->signs[i]));
            if (at && at < first) {
                first = at;
                found = &row->format;
            }
        }
    }
    return found;
}

/* These are read whether they are compressed or not. */
static const struct lookalike *find_profile(struct str start)
{
    static const struct lookalike pprof = {"a pprof profile", "pprof"};
    return pprof_begins(start) ? &pprof : find_document(start);
}

static const struct lookalike *find_in_gzip(struct str start)
{
    SCOPED_BUFFER(inside);
    gunzip_add_start(&inside, start, DOCUMENT_PROBE);
    const struct lookalike *found = find_profile(buffer_str(&inside));
    return found ? found : &lookalike_gzip;
}

static const struct lookalike *find_odd_encoding(struct str start)
{
    static const struct lookalike
        utf16 = {"UTF-16 text", .advice = "convert it with iconv -f UTF-16LE -t UTF-8"},
        old_mac = {"text whose lines end in a carriage return alone",
                   .advice = "pipe it through tr '\\r' '\\n'"},
        gperftools = {"a CPU profile of gperftools",
                      .advice =
                          "pprof -proto PROGRAM FILE converts it, for pcollapse --from pprof"};
    if (str_starts(start, STR("\0\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0")))
        return &gperftools;
    if (start.len >= 4 && start.ptr[0] && !start.ptr[1] && start.ptr[2] && !start.ptr[3])
        return &utf16;
    const char *carriage_return = str_find_char(start, '\n') ? NULL : str_find_char(start, '\r');
    return carriage_return && str_find_last(start, '\r') > carriage_return ? &old_mac : NULL;
}

const struct lookalike *lookalike_of_start(struct str start)
{
    const size_t longest_header = 16;
    if (str_starts(start, STR(GZIP_MAGIC)))
        return find_in_gzip(start);
    const struct lookalike *found = find_by_prefix(files, COUNT_OF(files), start);
    if (!found && str_find_char(str_head(start, longest_header), '\0'))
        found = find_by_prefix(binaries, COUNT_OF(binaries), start);
    if (!found)
        found = find_profile(start);
    return found ? found : find_odd_encoding(start);
}

/* "libc.so.1`read+0x15". A pattern cannot tell it from prose that quotes `so'. */
static bool is_dtrace_frame(struct str line)
{
    const char *quote = str_find_char(line, '`');
    if (!quote || quote == line.ptr || str_find_last(line, '`') != quote)
        return false;
    for (const char *at = line.ptr; at < quote; at++)
        if (!char_is_word(*at) && !char_is_one_of(*at, ".-+"))
            return false;
    /* Folded stacks keep the modules. */
    uint64_t count;
    return scan_printable_ascii(line) == line.len && !str_to_decimal(str_drop_word(&line), &count);
}

static const struct lookalike *find_by_line(struct str line, const char *importer)
{
    char text[LONGEST_SIGN + 1] = {0};
    memcpy(text, line.ptr, str_head(line, LONGEST_SIGN).len);
    for (const struct signs *row = texts; row < texts + COUNT_OF(texts); row++) {
        if (importer && !(row->format.importer && strcmp(row->format.importer, importer) == 0))
            continue;
        for (size_t i = 0; i < MOST_SIGNS && row->signs[i]; i++)
            if (fnmatch(row->signs[i], text, 0) == 0)
                return &row->format;
    }
    bool may_be_dtrace = !importer || strcmp(importer, lookalike_dtrace.importer) == 0;
    return may_be_dtrace && is_dtrace_frame(line) ? &lookalike_dtrace : NULL;
}

const struct lookalike *lookalike_of_line(struct str line)
{
    return find_by_line(line, NULL);
}

bool lookalike_line_suits(struct str line, const char *importer)
{
    return find_by_line(line, importer);
}
