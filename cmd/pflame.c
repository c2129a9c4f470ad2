#include "cli/filter.h"
#include "cli/output.h"
#include "flame/svg.h"
#include "profile/tree_builder.h"

enum {
    OPT_TITLE = CLI_LONG_ONLY,
    OPT_SUBTITLE,
    OPT_NOTES,
    OPT_COUNTNAME,
    OPT_NAMETYPE,
    OPT_NAMEATTR,
    OPT_ENCODING,
    OPT_FONTTYPE,
    OPT_WIDTH,
    OPT_HEIGHT,
    OPT_MINWIDTH,
    OPT_FONTSIZE,
    OPT_FONTWIDTH,
    OPT_MAX_FRAMES,
    OPT_TOTAL,
    OPT_FACTOR,
    OPT_COLORS,
    OPT_BGCOLORS,
    OPT_HASH,
    OPT_RANDOM,
    OPT_CP,
    OPT_REVERSE,
    OPT_INVERTED,
    OPT_FLAMECHART,
    OPT_BASE,
    OPT_DIFF,
    OPT_NO_DIFF,
    OPT_NEGATE,
    OPT_SOURCE,
    OPT_STRICT,
};

static const struct cli_option options[] = {
    {.help = "Words"},
    {OPT_TITLE, "title", "TEXT", "the heading (default: the command, or Flame Graph)"},
    {OPT_SUBTITLE, "subtitle", "TEXT", "the line under it (default: what was measured)"},
    {OPT_NOTES, "notes", "TEXT", "keep this in the file, unseen"},
    {OPT_COUNTNAME, "countname", "TEXT",
     "what the counts are (default: the input's unit, or samples)"},
    {OPT_NAMETYPE, "nametype", "TEXT", "what the names are (default: Function:)"},
    {OPT_NAMEATTR, "nameattr", "FILE", "links, tooltips and classes for some names"},
    {OPT_ENCODING, "encoding", "NAME", "that of the input (default: UTF-8)"},
    {.help = "Sizes"},
    {OPT_WIDTH, "width", "PIXELS", "of the picture (default: 1200)"},
    {OPT_HEIGHT, "height", "PIXELS", "of a frame (default: 16)"},
    {OPT_MINWIDTH, "minwidth", "WIDTH",
     "draw no narrower frame; in pixels, or with % (default: 0.1)"},
    {OPT_FONTTYPE, "fonttype", "FONT", "the font (default: Verdana)"},
    {OPT_FONTSIZE, "fontsize", "PIXELS", "its size (default: 12)"},
    {OPT_FONTWIDTH, "fontwidth", "RATIO", "a letter's mean width to that size (default: 0.59)"},
    {OPT_TOTAL, "total", "COUNT", "what the full width stands for (default: the sum)"},
    {OPT_FACTOR, "factor", "NUMBER", "multiply the counts that are shown"},
    {OPT_MAX_FRAMES, "max-frames", "N", "merge the narrowest frames past N (default: 2000000)"},
    {.help = "Colours"},
    {OPT_COLORS, "colors", "PALETTE",
     "hot (default), mem, io, wakeup, chain, java, js, perl, red,\n"
     "green, blue, aqua, yellow, purple or orange"},
    {OPT_BGCOLORS, "bgcolors", "COLOUR", "yellow, blue, green, grey or #rrggbb"},
    {OPT_HASH, "hash", NULL, "give like shades to names that start alike"},
    {OPT_RANDOM, "random", NULL, "pick shades at random"},
    {OPT_CP, "cp", NULL, "keep each name's colour in palette.map"},
    {.help = "Shape"},
    {OPT_REVERSE, "reverse", NULL, "merge stacks from their leaves"},
    {OPT_INVERTED, "inverted", NULL, "hang the graph from the top"},
    {OPT_FLAMECHART, "flamechart", NULL,
     "show time from left to right, after pcollapse --timeline\nor --ordered"},
    {OPT_BASE, "base", "NAME", "show only NAME and what it calls; may be repeated"},
    {OPT_DIFF, "diff", NULL, "lines have an old and a new count, as from pdiff"},
    {OPT_NO_DIFF, "no-diff", NULL, "lines have one count, though names end in numbers"},
    {OPT_NEGATE, "negate", NULL, "swap the colours and signs of growing and shrinking"},
    {.help = "Input and output"},
    {OPT_SOURCE, "source", NULL, "embed the source text around the lines of prec --srcline"},
    {OPT_STRICT, "strict", NULL, "fail on lines that make no sense"},
    {'o', "output", "FILE", "write to FILE"},
};

static const struct cli_command command = {
    .name = "pflame",
    .usage = "[OPTION]... [FILE]...",
    .about = "Draws folded stacks as a flame graph, in one self-contained SVG.",
    .examples = "  prec -- ./app | pcollapse | pflame > app.svg\n"
                "  pflame --reverse --inverted --title 'Hot leaves' -o leaves.svg app.folded\n"
                "  pdiff -n old.folded new.folded | pflame > change.svg\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .single_dash_long = true,
};

struct settings {
    struct flame_options flame;
    struct loader loader;
    struct tree_builder builder;
    ARRAY(const char *) bases;
    const char *output;
};

static void take_min_width(struct flame_options *flame, const char *argument)
{
    struct str text = str_from(argument);
    weight_t width;
    flame->min_width_is_given = true;
    flame->min_width_is_percent = str_drop(&text, STR("%"));
    if (!weight_parse(text, &width))
        cli_usage_error("--minwidth takes pixels, such as 0.5, or a share, such as 1%%, not '%s'",
                        argument);
    flame->min_width = weight_value(width);
}

static void take_value(struct flame_options *flame, int key, const char *argument)
{
    const char **texts[] = {&flame->title,      &flame->subtitle,  &flame->notes,
                            &flame->count_name, &flame->name_type, &flame->attribute_file,
                            &flame->encoding,   &flame->font};
    if (key >= OPT_TITLE && key <= OPT_FONTTYPE)
        *texts[key - OPT_TITLE] = argument;
    else if (key == OPT_WIDTH)
        flame->width = (double)cli_integer(argument, 30, 1000000);
    else if (key == OPT_HEIGHT)
        flame->row_height = (double)cli_integer(argument, 1, 1000);
    else if (key == OPT_MINWIDTH)
        take_min_width(flame, argument);
    else if (key == OPT_FONTSIZE)
        flame->font_size = cli_number(argument, 0.1, 1000);
    else if (key == OPT_FONTWIDTH)
        flame->font_width = cli_number(argument, 0.01, 10);
    else if (key == OPT_MAX_FRAMES)
        flame->frame_limit = cli_integer(argument, 1, TREE_NODE_LIMIT);
    else if (key == OPT_FACTOR)
        flame->factor = cli_number(argument, 1e-18, 1e18);
    else if (key == OPT_COLORS)
        flame->palette = (enum palette)cli_choice(str_from(argument), PALETTE_NAMES);
    else if (key == OPT_TOTAL &&
             (!weight_parse(str_from(argument), &flame->total) || flame->total > WEIGHT_LIMIT))
        cli_usage_error("--total takes a count, not '%s'", argument);
    else if (key == OPT_BGCOLORS && !background_parse(&flame->background, str_from(argument)))
        cli_usage_error("--bgcolors takes yellow, blue, green, grey or #rrggbb, not '%s'",
                        argument);
}

static void take_option(void *context, int key, const char *argument)
{
    struct settings *settings = context;
    struct flame_options *flame = &settings->flame;
    flame->inverted |= key == OPT_INVERTED;
    flame->negate |= key == OPT_NEGATE;
    flame->embeds_source |= key == OPT_SOURCE;
    flame->reversed |= key == OPT_REVERSE;
    flame->chart |= key == OPT_FLAMECHART;
    flame->palette_is_given |= key == OPT_COLORS;
    settings->loader.strict |= key == OPT_STRICT;
    if (key == OPT_HASH || key == OPT_RANDOM)
        flame->shading = key == OPT_HASH ? SHADING_PREFIX : SHADING_RANDOM;
    else if (key == OPT_CP)
        flame->palette_file = "palette.map";
    else if (key == OPT_DIFF || key == OPT_NO_DIFF)
        settings->loader.columns = key == OPT_DIFF ? FOLDED_TWO_COUNTS : FOLDED_ONE_COUNT;
    else if (key == OPT_BASE)
        array_push(&settings->bases, argument);
    else if (key == 'o')
        settings->output = argument;
    else if (argument)
        take_value(flame, key, argument);
}

static bool draw(struct settings *settings, struct cli_words inputs, struct writer *out,
                 struct error *error)
{
    struct tree tree;
    tree_init(&tree, settings->flame.chart);
    settings->builder.tree = &tree;
    settings->builder.reverse = settings->flame.reversed;
    settings->builder.bases = settings->bases.items;
    settings->builder.base_count = settings->bases.count;
    settings->builder.mark_wakers = settings->flame.palette == PALETTE_CHAIN;
    settings->loader.stack_sink = tree_builder_sink(&settings->builder);

    const struct profile_summary *summary = &settings->loader.summary;
    bool ok = filter_load(inputs, &settings->loader, error);
    if (ok && summary->is_differential && settings->loader.columns == FOLDED_DETECT)
        notice(&cli_notices,
               "every line has two counts, so the graph is differential; --no-diff says otherwise");
    if (ok)
        tree_builder_finish(&settings->builder, summary->timeline);
    ok = ok &&
         flame_write_svg(&tree, &settings->builder.rows, summary, &settings->flame, out, error);
    loader_deinit(&settings->loader);
    tree_builder_deinit(&settings->builder);
    tree_deinit(&tree);
    return ok;
}

int main(int argc, char **argv)
{
    struct settings settings = {.flame = FLAME_DEFAULTS,
                                .loader = {.columns = FOLDED_DETECT, .notices = &cli_notices}};
    settings.flame.notices = &cli_notices;
    struct cli_words inputs = filter_begin(cli_parse(&command, argc, argv, take_option, &settings));

    struct writer out;
    struct error error;
    output_open(&out, settings.output);
    bool ok = draw(&settings, inputs, &out, &error);
    array_deinit(&settings.bases);
    return output_finish(&out, ok, &error);
}
