#include "profile/name_stems.h"

#include "profile/naming.h"

/*
 * Wherever a name has the text `from`, it gets `to`. In `from`, %d stands for decimal digits, %x
 * for hex digits, %h for a hash of at least eight of those, and %b for the end of a word.
 */
struct rewrite {
    const char *from, *to;
};

static const struct rewrite version_rewrites[] = {
    /* GCC and LLVM */
    {".isra.%d", ""},
    {".constprop.%d", ""},
    {".part.%d", ""},
    {".cold.%d", ""},
    {".cold%b", ""},
    {".lto_priv.%d", ""},
    {".localalias.%d", ""},
    {".localalias%b", ""},
    {".clone.%d", ""},
    {".llvm.%x%b", ""},
    {".__uniq.%d", ""},
    {".__part.%d", ""},
    {".specialized.%d", ""},
    {".argprom%b", ""},
    {".argelim%b", ""},
    /* Rust: knead::h0123456789abcdef, oven[0123456789abcdef]::knead */
    {"::h%h%b", ""},
    {"[%h]::", "::"},
    /* The JVM numbers these classes in the order that it loads them. */
    {"$$Lambda$%d", "$$Lambda"},
    {"/0x%h", ""},
    {".0x%h", ""},
    {"GeneratedMethodAccessor%d", "GeneratedMethodAccessor"},
    {"GeneratedConstructorAccessor%d", "GeneratedConstructorAccessor"},
    {"$Proxy%d", "$Proxy"},
    /* async-profiler's marks for interpreted and C1 code */
    {"_[0]", ""},
    {"_[1]", ""},
    /* .NET */
    {"[Tier%d]", ""},
    {"[QuickJitted]", ""},
    {"[MinOptJitted]", ""},
    {"[Optimized]", ""},
    {"[OptimizedTier1]", ""},
    {"[OptimizedTier1OSR]", ""},
    {"[InstrumentedTier]", ""},
    {"[InstrumentedTierOptimized]", ""},
    {"[PreJIT]", ""},
    {"[ReadyToRun]", ""},
};

/* What the above leave of "knead [clone .cold]", and of JDK 8's "Oven$$Lambda$1/1831932724.run". */
static const struct rewrite leftover_rewrites[] = {
    {" [clone ]", ""},
    {"$$Lambda/%d", "$$Lambda"},
    {"$$Lambda.%d", "$$Lambda"},
};

/* worker-3, GC_Thread#1, pool-2-thread-7, app-4201/4202 */
static const struct rewrite thread_rewrites[] = {
    {"-%d%b", ""}, {"_#%d%b", ""}, {"_%d%b", ""}, {"#%d%b", ""},
    {"/%d%b", ""}, {":%d%b", ""},  {" %d%b", ""},
};

static const struct rewrite family_rewrites[] = {
    /* Unnamed code: [app+0x1130], [app <55d0c2a01130>] */
    {"+0x%x]", "+0x...]"},
    {" <%x>]", " <...>]"},
    /* Lines and columns: JS:knead /srv/oven.js:12:7, knead (oven.js:12) */
    {":%d%b", ":*"},
    /* C++ and Rust: {lambda(int)#2}, $_3, lambda0, {closure#1} */
    {"#%d}", "#*}"},
    {"$_%d%b", "$_*"},
    {"::lambda%d%b", "::lambda*"},
    /* The JVM's languages: lambda$main$0, Oven$1.run, main$lambda-2 */
    {"$%d%b", "$*"},
    {"$lambda-%d%b", "$lambda-*"},
    /* Go: main.bake.func1.2 */
    {".func%d.%d%b", ".func*.*"},
    {".func%d%b", ".func*"},
    {".gowrap%d%b", ".gowrap*"},
    {".deferwrap%d%b", ".deferwrap*"},
    /* C#: <>c__DisplayClass3_0::<Bake>b__1, <Bake>d__4::MoveNext, <Bake>g__Knead|3_0 */
    {"DisplayClass%d_%d", "DisplayClass*"},
    {">b__%d_%d", ">b__*"},
    {">b__%d", ">b__*"},
    {">d__%d", ">d__*"},
    {"|%d_%d%b", "|*"},
};

/* Takes what a pattern's letter stands for. */
static bool take_class(struct str *text, char letter)
{
    const size_t shortest_hash = 8;
    if (letter == 'b')
        return !text->len || !char_is_word(*text->ptr);
    size_t len = 0;
    while (len < text->len &&
           (letter == 'd' ? char_is_digit(text->ptr[len]) : char_hex_rank(text->ptr[len]) > 0))
        len++;
    *text = str_skip(*text, len);
    return len >= (letter == 'h' ? shortest_hash : 1);
}

static bool take_pattern(struct str *text, const char *pattern)
{
    struct str rest = *text;
    for (; *pattern; pattern++) {
        bool matches = *pattern == '%' ? take_class(&rest, *++pattern)
                                       : str_take(&rest, (struct str){pattern, 1});
        if (!matches)
            return false;
    }
    *text = rest;
    return true;
}

/* The first character always stays, so that no name becomes empty. */
static void add_rewritten(struct buffer *out, struct str name, const struct rewrite *rewrites,
                          size_t count)
{
    bool may_start[UINT8_MAX + 1] = {0};
    for (size_t i = 0; i < count; i++)
        may_start[(uint8_t)rewrites[i].from[0]] = true;
    for (bool is_first = true; name.len; is_first = false) {
        size_t found = !is_first && may_start[(uint8_t)*name.ptr] ? 0 : count;
        while (found < count && !take_pattern(&name, rewrites[found].from))
            found++;
        if (found < count) {
            buffer_add_text(out, rewrites[found].to);
        } else {
            buffer_add_char(out, *name.ptr);
            name = str_skip(name, 1);
        }
    }
}

/* Takes the "JS:*" of "JS:*knead", or what an older V8 has in its place. */
static bool take_v8_tier(struct str *name)
{
    static const char *const kinds[] = {
        "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (str_starts(str_skip(*name, strlen(kinds[i])), STR(":")) ||
            !str_take(name, str_from(kinds[i])))
            continue;
        while (name->len && char_is_one_of(*name->ptr, "~^+*'"))
            *name = str_skip(*name, 1);
        return true;
    }
    return false;
}

/* "knead (oven.js:12)" or "knead:oven.c:12", but not "kworker/u8:2" or "python3.11-4201". */
static bool has_source_line(struct str name)
{
    const char *dot = str_find_char(name, '.');
    return dot && str_find_char(str_between(dot, str_end(name)), ':');
}

void name_add_stem(struct buffer *out, struct str name, bool is_thread)
{
    char mark = naming_drop_mark(&name);
    SCOPED_BUFFER(stem);
    if (take_v8_tier(&name))
        buffer_add_text(&stem, "JS:");
    add_rewritten(&stem, name, version_rewrites, COUNT_OF(version_rewrites));
    /* After pcollapse --no-comm a root is a function, whose numbers may be a line. */
    if (is_thread && !has_source_line(name))
        add_rewritten(out, buffer_str(&stem), thread_rewrites, COUNT_OF(thread_rewrites));
    else
        add_rewritten(out, buffer_str(&stem), leftover_rewrites, COUNT_OF(leftover_rewrites));
    if (mark == 'k' || mark == 'w')
        buffer_printf(out, "_[%c]", mark);
}

bool name_is_piece(struct str name)
{
    return str_find(name, STR(".part.")) || str_find(name, STR(".cold"));
}

void name_add_family(struct buffer *out, struct str stem)
{
    char mark = naming_drop_mark(&stem);
    struct str rest = stem;
    if (take_pattern(&rest, "0x%x") && !rest.len)
        buffer_add_text(out, "0x...");
    else
        add_rewritten(out, stem, family_rewrites, COUNT_OF(family_rewrites));
    if (mark)
        buffer_printf(out, "_[%c]", mark);
}

bool name_is_address(struct str family)
{
    return str_find(family, STR("0x...")) || str_find(family, STR("<...>]"));
}
