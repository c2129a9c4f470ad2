#include "process/command_line.h"

#include "base/text.h"

#include <fnmatch.h>

enum {
    LONGEST_FLAG = 24,
    BRIEF_LINE = 40, /* one that is no longer than this keeps its flags */
};
#define CUT_MARK STR("..")

typedef ARRAY(struct str) word_list;

/* The words that are left to look at. */
struct words {
    const struct str *items;
    size_t count;
};

static struct words words_from(struct words words, size_t first)
{
    return first < words.count ? (struct words){words.items + first, words.count - first}
                               : (struct words){0};
}

/* `globs` are separated by spaces. */
static bool matches(struct str word, const char *globs)
{
    SCOPED_BUFFER(text);
    SCOPED_BUFFER(glob);
    buffer_add_str(&text, word);
    for (struct str rest = str_from(globs); rest.len; glob.len = 0) {
        buffer_add_str(&glob, str_take_word(&rest));
        if (fnmatch(buffer_cstr(&glob), buffer_cstr(&text), 0) == 0)
            return true;
    }
    return false;
}

static bool is_flag(struct str word)
{
    return str_starts(word, STR("-"));
}

static void split_at_blanks(struct str text, word_list *words)
{
    while (text.len)
        for (struct str line = str_trim(str_take_until(&text, '\n')); line.len;)
            array_push(words, str_take_word(&line));
}

static void add_word(struct buffer *out, struct str word)
{
    static const char unfit[] = " ;{}", fit[] = "_:()";
    if (word.len && out->len)
        buffer_add_char(out, ' ');
    size_t start = out->len;
    text_add_printable(out, str_head(word, TITLE_SIZE));
    for (size_t i = start; i < out->len; i++)
        if (char_is_one_of(out->bytes[i], unfit))
            out->bytes[i] = fit[strchr(unfit, out->bytes[i]) - unfit];
}

static struct str last_part(struct str path)
{
    while (path.len > 1 && str_drop(&path, STR("/")))
        continue;
    return str_basename(path).len ? str_basename(path) : path;
}

/* With its folder, as many a project has several files called util.c. */
static void add_file(struct buffer *out, struct str path)
{
    struct str name = str_basename(path), above = str_head(path, path.len - name.len);
    struct str folder = str_drop(&above, STR("/")) ? str_basename(above) : STR("");
    bool folder_tells = folder.len && !matches(folder, ". ..");
    add_word(out, folder_tells ? str_between(folder.ptr, str_end(path)) : name);
}

static void add_operands(struct buffer *out, struct words words, bool with_flags)
{
    for (size_t i = 0; i < words.count && out->len < TITLE_SIZE; i++) {
        struct str word = words.items[i];
        if (!is_flag(word))
            add_word(out, str_find_char(word, '=') ? word : last_part(word));
        else if (with_flags && word.len <= LONGEST_FLAG)
            add_word(out, word);
    }
}

/* For a program that nothing is known of. */
static void add_arguments(struct buffer *out, struct words words)
{
    size_t start = out->len;
    add_operands(out, words, true);
    if (out->len - start <= BRIEF_LINE)
        return;
    out->len = start;
    add_operands(out, words, false);
    if (out->len == start)
        add_operands(out, words, true);
}

/* The word after the flag; empty if there is none. */
static struct str value_of(struct words words, const char *flag)
{
    for (size_t i = 0; i + 1 < words.count; i++)
        if (str_equal(words.items[i], str_from(flag)))
            return words.items[i + 1];
    return STR("");
}

/* The words from the first that is an operand or one of the `final` flags. */
static struct words skip_flags(struct words words, const char *with_value, const char *final)
{
    while (words.count && is_flag(words.items[0]) && !matches(words.items[0], final))
        words = words_from(words, matches(words.items[0], with_value) ? 2 : 1);
    return words;
}

static void add_output(struct buffer *out, struct words words)
{
    struct str output = value_of(words, "-o");
    if (output.len)
        add_file(out, output);
    else
        add_arguments(out, words);
}

static void add_source(struct buffer *out, struct words words)
{
    const char *with_value = "-o -include -imacros -dumpbase* -main-file-name -M[FTQ]";
    const char *sources = "*.[cCimsSfF] *.cc *.cpp *.cxx *.c++ *.cppm *.ii *.mm *.cu *.[fF][0-9]? "
                          "*.ad[bs] *.rs *.go *.h *.hpp";
    for (struct words rest = words; (rest = skip_flags(rest, with_value, "")).count;
         rest = words_from(rest, 1)) {
        if (matches(rest.items[0], sources)) {
            add_file(out, rest.items[0]);
            return;
        }
    }
    add_output(out, words);
}

/* Every crate has a src/lib.rs, and every package of Go many files. */
static void add_package(struct buffer *out, struct words words)
{
    struct str crate = value_of(words, "--crate-name");
    struct str package = crate.len ? crate : value_of(words, "-p");
    if (package.len)
        add_file(out, package);
    else
        add_source(out, words);
}

static void add_python(struct buffer *out, struct words words)
{
    words = skip_flags(words, "-W -X --check-hash-based-pycs", "-m* -c");
    if (words.count && is_flag(words.items[0])) {
        add_word(out, words.items[0]);
        words = words_from(words, 1);
    }
    add_arguments(out, words);
}

static void add_java(struct buffer *out, struct words words)
{
    const char *with_value = "-cp -classpath -p --*-path --add-exports --add-modules --add-opens "
                             "--add-reads --patch-module --enable-native-access --source";
    words = skip_flags(words, with_value, "");
    /* These name files of more options. */
    while (words.count && str_starts(words.items[0], STR("@")))
        words = skip_flags(words_from(words, 1), with_value, "");
    add_arguments(out, words);
}

static void add_node(struct buffer *out, struct words words)
{
    add_arguments(out, skip_flags(words, "-r --require --import --loader", "-e -p --eval"));
}

static void add_shell(struct buffer *out, struct words words)
{
    words = skip_flags(words, "-o -[a-z]*o", "-c -[a-z]c -[a-z][a-z]c");
    if (!words.count || !is_flag(words.items[0])) {
        add_arguments(out, words);
        return;
    }
    word_list script = {0};
    words = skip_flags(words, "", "");
    split_at_blanks(words.count ? words.items[0] : STR(""), &script);
    add_word(out, STR("-c"));
    add_arguments(out, (struct words){script.items, script.count});
    array_deinit(&script);
}

static void add_command(struct buffer *out, struct words words)
{
    static const struct {
        const char *programs;
        void (*add)(struct buffer *out, struct words arguments);
    } kinds[] = {
        {"cc1 cc1plus cc1obj* f951 gnat1 cc c++ gcc g++ gcc-[0-9]* g++-* *-gcc *-g++ "
         "*-gcc-[0-9]* *-g++-* clang* gfortran* ccache",
         add_source},
        {"as *-as ld *-ld ld.* *-ld.* *lld mold collect2 lto1 link", add_output},
        {"rustc clippy-driver compile asm", add_package},
        {"python python[0-9]* pypy*", add_python},
        {"java", add_java},
        {"node nodejs", add_node},
        {"sh bash dash ash ksh zsh", add_shell},
    };
    struct str program = last_part(words.items[0]);
    size_t kind = 0;
    while (kind < COUNT_OF(kinds) && !matches(program, kinds[kind].programs))
        kind++;
    add_word(out, program);
    (kind < COUNT_OF(kinds) ? kinds[kind].add : add_arguments)(out, words_from(words, 1));
}

/* postgres: ann shop 10.0.0.7(41772) SELECT */
static void add_own_title(struct buffer *out, struct words words)
{
    /* A process that is sampled is idle no longer: its brief work fell between two readings. */
    for (size_t i = 0; i < words.count && !str_equal(words.items[i], STR("idle")); i++) {
        struct str word = words.items[i];
        if (i == 0)
            str_drop(&word, STR(":"));
        add_word(out, str_starts(word, STR("/")) ? last_part(word) : word);
    }
}

static struct title cut_to_fit(struct str text)
{
    struct title title = {0};
    if (text.len >= TITLE_SIZE) {
        text.len = TITLE_SIZE - 1 - CUT_MARK.len;
        while (text_is_continuation(text.ptr[text.len]))
            text.len--;
        memcpy(title.text + text.len, CUT_MARK.ptr, CUT_MARK.len);
    }
    if (text.len)
        memcpy(title.text, text.ptr, text.len);
    return title;
}

struct title command_line_shorten(struct str line)
{
    word_list words = {0};
    SCOPED_BUFFER(text);
    while (str_drop(&line, STR("\0")))
        continue;
    struct str rest = line, first = str_take_until(&rest, '\0');
    bool is_path = str_starts(first, STR("/")) || str_starts(first, STR("."));
    /* What follows a title is what it did not overwrite. Chromium joins its words with spaces. */
    bool is_own_title = !is_path && str_find_char(first, ' ');
    if (is_own_title || (!rest.len && str_find(first, STR(" -"))))
        split_at_blanks(first, &words);
    else
        while (line.len)
            array_push(&words, str_take_until(&line, '\0'));
    if (words.count)
        (is_own_title ? add_own_title : add_command)(&text,
                                                     (struct words){words.items, words.count});
    array_deinit(&words);
    return cut_to_fit(buffer_str(&text));
}
