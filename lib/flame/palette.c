#include "flame/palette.h"

#include "base/memory.h"
#include "base/table.h"

#include <math.h>
#include <sys/random.h>

/* Each ramp is light enough for dark labels, and holds up on a light page and a dark one. */
struct ramp {
    uint32_t from, through, to;
};

static const struct ramp HOT = {0xf2745a, 0xf9a24f, 0xfbd566};
static const struct ramp MEM = {0x5dbf8a, 0x8ad17a, 0xc3e383};
static const struct ramp IO = {0x6fb3ea, 0x94aef2, 0xbcaaf0};
static const struct ramp RED = {0xef6f6a, 0xf48a80, 0xf8a99c};
static const struct ramp GREEN = {0x62c07a, 0x84d18a, 0xabe0a0};
static const struct ramp BLUE = {0x6ea3ee, 0x8bb7f4, 0xaccdf8};
static const struct ramp AQUA = {0x4fc3c7, 0x76d4d2, 0xa2e4de};
static const struct ramp YELLOW = {0xe3c044, 0xeed35f, 0xf5e488};
static const struct ramp PURPLE = {0xb488e6, 0xc8a0ee, 0xdcbaf4};
static const struct ramp ORANGE = {0xf28f3b, 0xf7a85a, 0xfac083};
static const struct ramp GREY = {0xb9b4ae, 0xc5c0ba, 0xd0ccc6};

/* Few enough that the viewer can draw all narrow frames of one shade as one path. */
enum {
    SHADES = 48,
    PREFIX_LETTERS = 3
};

static uint32_t mix(uint32_t from, uint32_t to, double fraction)
{
    uint32_t colour = 0;
    for (unsigned shift = 0; shift < 24; shift += 8) {
        double a = from >> shift & 0xff;
        double b = to >> shift & 0xff;
        colour |= (uint32_t)lround(a + (b - a) * fraction) << shift;
    }
    return colour;
}

static bool contains(struct str name, const char *part)
{
    return str_find(name, str_from(part));
}

static bool is_java_method(struct str name)
{
    static const char *const packages[] = {"java/", "javax/", "jdk/", "net/",
                                           "org/",  "com/",   "io/",  "sun/"};
    str_take(&name, STR("L"));
    for (size_t i = 0; i < COUNT_OF(packages); i++)
        if (str_starts(name, str_from(packages[i])))
            return true;
    return contains(name, ":::");
}

/* The language is green, its helpers aqua, C++ yellow, the kernel orange, the rest red. */
static const struct ramp *ramp_by_language(enum palette palette, struct str name, char mark)
{
    if (mark == 'k')
        return &ORANGE;
    if (mark == 'i')
        return &AQUA;
    if (palette == PALETTE_JS && mark == 'j')
        return contains(name, "/") ? &GREEN : &AQUA;
    if (mark == 'j' || (palette == PALETTE_JAVA && is_java_method(name)))
        return &GREEN;
    if (contains(name, "::"))
        return &YELLOW;
    if (palette == PALETTE_PERL && (contains(name, "Perl") || contains(name, ".pl")))
        return &GREEN;
    if (palette == PALETTE_JS && contains(name, "/") && contains(name, ".js"))
        return &GREEN;
    return palette == PALETTE_JS && contains(name, ":") ? &AQUA : &RED;
}

static const struct ramp *ramp_of_hot(char mark)
{
    switch (mark) {
    case 'k':
        return &BLUE;
    case 'j':
        return &GREEN;
    case 'i':
        return &AQUA;
    case 'w':
        return &PURPLE;
    default:
        return &HOT;
    }
}

static const struct ramp *choose_ramp(enum palette palette, struct str name, char mark)
{
    static const struct ramp *const plain[] = {
        [PALETTE_MEM] = &MEM,      [PALETTE_IO] = &IO,         [PALETTE_WAKEUP] = &AQUA,
        [PALETTE_RED] = &RED,      [PALETTE_GREEN] = &GREEN,   [PALETTE_BLUE] = &BLUE,
        [PALETTE_AQUA] = &AQUA,    [PALETTE_YELLOW] = &YELLOW, [PALETTE_PURPLE] = &PURPLE,
        [PALETTE_ORANGE] = &ORANGE};
    static const char *const not_code[] = {"-",
                                           "--",
                                           "[unknown]",
                                           "[truncated]",
                                           "[unsampled]",
                                           "[read late]",
                                           "[narrow frames merged]"};
    for (size_t i = 0; i < COUNT_OF(not_code); i++)
        if (str_equal(name, str_from(not_code[i])))
            return &GREY;
    if (palette == PALETTE_HOT)
        return ramp_of_hot(mark);
    if (palette == PALETTE_CHAIN)
        return mark == 'w' ? &AQUA : &BLUE;
    return plain[palette] ? plain[palette] : ramp_by_language(palette, name, mark);
}

static unsigned choose_shade(enum shading shading, struct str name)
{
    uint64_t number = hash_str(name);
    if (shading == SHADING_RANDOM)
        (void)!getrandom(&number, sizeof number, 0);
    if (shading == SHADING_PREFIX) {
        const unsigned spread = SHADES / 8;
        return (unsigned)(hash_str(str_head(name, PREFIX_LETTERS)) % (SHADES - spread) +
                          number % spread);
    }
    return (unsigned)(number % SHADES);
}

uint32_t palette_colour(enum palette palette, enum shading shading, struct str name, char mark)
{
    const struct ramp *ramp = choose_ramp(palette, name, mark);
    double position = 2.0 * choose_shade(shading, name) / (SHADES - 1);
    return position < 1 ? mix(ramp->from, ramp->through, position)
                        : mix(ramp->through, ramp->to, position - 1);
}

uint32_t palette_change_colour(double change)
{
    const uint32_t unchanged = 0xe4e1dc;
    const uint32_t grown = 0xf4604e;
    const uint32_t shrunk = 0x4f97ee;
    /* The square root keeps small changes from vanishing beside the largest. */
    return mix(unchanged, change > 0 ? grown : shrunk,
               ceil(sqrt(fmin(fabs(change), 1)) * SHADES) / SHADES);
}

bool background_parse(struct background *background, struct str text)
{
    static const struct {
        const char *name;
        uint32_t top, bottom;
    } named[] = {{"yellow", 0xfffefa, 0xfbf3d0},
                 {"blue", 0xfbfdff, 0xe2ebfb},
                 {"green", 0xfbfefb, 0xe2f4e2},
                 {"grey", 0xfdfdfd, 0xececec},
                 {"gray", 0xfdfdfd, 0xececec}};
    for (size_t i = 0; i < COUNT_OF(named); i++) {
        if (str_equal(text, str_from(named[i].name))) {
            *background = (struct background){named[i].top, named[i].bottom, true};
            return true;
        }
    }
    uint64_t colour;
    if (text.len != sizeof "#rrggbb" - 1 || !str_take(&text, STR("#")) ||
        !str_take_hex(&text, &colour) || text.len)
        return false;
    *background = (struct background){(uint32_t)colour, (uint32_t)colour, true};
    return true;
}

struct background background_of_palette(enum palette palette)
{
    if (palette == PALETTE_MEM)
        return (struct background){0xfdfffd, 0xf2f9f1};
    if (palette == PALETTE_IO || palette == PALETTE_WAKEUP || palette == PALETTE_CHAIN)
        return (struct background){0xfdfeff, 0xf1f5fc};
    return palette >= PALETTE_RED ? (struct background){0xfefefe, 0xf4f4f4}
                                  : (struct background){0xfffefc, 0xfbf6ec};
}

bool colour_is_dark(uint32_t colour)
{
    return 0.3 * (colour >> 16 & 0xff) + 0.59 * (colour >> 8 & 0xff) + 0.11 * (colour & 0xff) < 128;
}
