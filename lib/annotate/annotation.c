#include "annotate/annotation.h"

#include "base/notices_once.h"
#include "built_in.h"
#include "samples/event_name.h"

#include <inttypes.h>

struct annotation {
    const struct hits *hits;
    const struct search *search;
    const struct listing_style *style;
    ARRAY(struct binary *) binaries; /* by index of build; NULL until one is needed */
    struct interner listing_keys;
    ARRAY(struct listing) listings; /* by id in those, until they are sorted */
    struct source_files sources;
    struct notices_once once;
};

static const struct build *build_of(const struct annotation *annotation, const struct hit *hit)
{
    return &annotation->hits->builds.items[hit->build];
}

/* NULL unless the hit's code was mapped from an ELF file that the text names. */
static struct binary *binary_of(struct annotation *annotation, const struct hit *hit)
{
    const struct build *build = build_of(annotation, hit);
    bool is_file = !str_starts(build->path, STR("[")) && !str_starts(build->path, STR("//anon"));
    if (hit->code_kind != FRAME_NATIVE || !build->path.len ||
        !(is_file || str_starts(build->path, STR("[vdso"))))
        return NULL;
    struct binary **binary = &annotation->binaries.items[hit->build];
    if (!*binary)
        *binary = binary_create(build, annotation->search);
    return *binary;
}

static void add_to_listing(struct annotation *annotation, const struct hit *hit)
{
    struct listing listing = {hit, binary_of(annotation, hit)};
    uint64_t elf_address = 0;
    bool is_located =
        listing.binary && binary_locate(listing.binary, hit, &elf_address, &listing.function);
    SCOPED_BUFFER(key);
    buffer_printf(&key, "%" PRIu32 " %" PRIu32 " %" PRIx64 "\n%.*s\n%.*s", hit->event, hit->build,
                  listing.function.start, STR_ARG(is_located ? STR("") : hit->host),
                  STR_ARG(hit->is_inlined ? hit->name : STR("")));
    uint32_t id = intern(&annotation->listing_keys, buffer_str(&key));
    if (id == annotation->listings.count)
        array_push(&annotation->listings, listing);
    listing_add_hit(&annotation->listings.items[id], hit, elf_address);
}

static double weight_of_listing(const struct annotation *annotation, const struct listing *listing)
{
    return listing_style_weigh(annotation->style, listing->cost);
}

static int by_event_and_weight(const void *left, const void *right, void *context)
{
    const struct listing *a = left, *b = right;
    int order = THREE_WAY(a->first->event, b->first->event);
    order = order ? order : THREE_WAY(weight_of_listing(context, b), weight_of_listing(context, a));
    return order ? order : THREE_WAY(a->first, b->first);
}

/* Keeps those that have a share, and that reach the limit among the listings of their event. */
static void drop_cold_listings(struct annotation *annotation)
{
    double *sums = memory_zeroed(annotation->hits->event_costs.count, sizeof *sums);
    array_each (listing, &annotation->listings)
        sums[listing->first->event] += weight_of_listing(annotation, listing);
    struct listing *listings = annotation->listings.items;
    size_t kept = 0;
    array_each (listing, &annotation->listings) {
        uint32_t event = listing->first->event;
        double weight = weight_of_listing(annotation, listing);
        bool is_hottest = !kept || listings[kept - 1].first->event != event;
        if (weight > 0 &&
            (is_hottest || 100 * weight >= annotation->style->percent_limit * sums[event]))
            listings[kept++] = *listing;
        else
            listing_deinit(listing);
    }
    annotation->listings.count = kept;
    free(sums);
}

static void make_listings(struct annotation *annotation)
{
    const struct hits *hits = annotation->hits;
    array_extend_zeroed(&annotation->binaries, hits->builds.count);
    array_each (hit, &hits->all)
        if (hit->match == hits->best_match)
            add_to_listing(annotation, hit);
    if (annotation->listings.count)
        qsort_r(annotation->listings.items, annotation->listings.count, sizeof(struct listing),
                by_event_and_weight, annotation);
    drop_cold_listings(annotation);
    array_each (listing, &annotation->listings)
        listing_fill(listing);
}

static const char *why_no_instructions(const struct annotation *annotation,
                                       const struct listing *listing)
{
    enum frame_kind kind = listing->first->code_kind;
    if (annotation->hits->is_folded)
        return "folded stacks have no addresses";
    if (kind == FRAME_KERNEL)
        return "the kernel patches its code, so no file has what ran";
    if (kind == FRAME_JIT)
        return "a JIT's code is not recorded";
    if (kind == FRAME_INTERPRETED)
        return "it is run by an interpreter or a JIT";
    if (!listing->binary)
        return "the input names no file for it";
    if (!listing->function.symbol)
        return "the file's symbols do not tell where it is";
    return HAS_CAPSTONE ? "it is not code for x86 or aarch64" : "this build leaves Capstone out";
}

static const char *advice_for(const struct annotation *annotation, const struct listing *listing)
{
    if (listing->first->code_kind == FRAME_KERNEL)
        return "pscript --srcline -k VMLINUX gives them";
    if (listing->first->code_kind == FRAME_JIT)
        return "prec --srcline gives them if the JIT writes a jitdump with lines";
    if (annotation->hits->is_folded)
        return "give preport the samples";
    if (listing->first->code_kind == FRAME_NATIVE && !listing->binary)
        return "print the recording with pscript, or with perf script --no-inline";
    return "prec --srcline gives them";
}

static bool check_listable(const struct annotation *annotation, const struct listing *listing,
                           struct error *error)
{
    if (listing->binary && listing->binary->is_refused) {
        *error = listing->binary->refusal;
        return false;
    }
    return listing->instructions.count || listing_has_lines(listing) ||
           fail(error, "%.*s: no instructions, as %s, and the input has no source lines for it; %s",
                STR_ARG(annotation->hits->wanted), why_no_instructions(annotation, listing),
                advice_for(annotation, listing));
}

static void print_heading(const struct annotation *annotation, const struct listing *listing,
                          struct writer *out)
{
    const struct hits *hits = annotation->hits;
    const struct hit *first = listing->first;
    const struct build *build = build_of(annotation, first);
    listing_print_comment(out, "Function: %.*s", STR_ARG(listing->name));
    if (first->is_inlined)
        listing_print_comment(out, "Inlined into: %.*s", STR_ARG(listing->host));
    if (build->path.len)
        listing_print_comment(out, "Object: %.*s%s%s", STR_ARG(build->path),
                              build->id.len ? ", build id " : "", build_id_text(&build->id).hex);
    struct cost all = hits->event_costs.items[first->event];
    if (!hits->is_folded)
        listing_print_comment(out, "Samples: %" PRIu64 " of %" PRIu64 " of event '%.*s'",
                              listing->cost.samples, all.samples,
                              STR_ARG(interner_text(&hits->events, first->event)));
    listing_print_comment(out, "Share of all: %.2f%% self, %.2f%% with children",
                          100 * listing->cost.self / all.total,
                          100 * listing->cost.total / all.total);
    if (hits->folded_are_bytes ||
        (event_name_counts_bytes(interner_text(&hits->events, first->event)) &&
         !hits->lacks_periods)) {
        SCOPED_BUFFER(sizes);
        weight_print_size(&sizes, weight_nearest(listing->cost.self));
        buffer_add_text(&sizes, " self, ");
        weight_print_size(&sizes, weight_nearest(listing->cost.total));
        listing_print_comment(out, "Bytes: %s with children", buffer_cstr(&sizes));
    }
}

static void report_doubts(struct annotation *annotation, const struct listing *listing)
{
    const struct binary *binary = listing->binary;
    if (!listing->instructions.count)
        return;
    if (!elf_file_build_id(binary->file).len)
        notice(&annotation->once.input,
               "%s: it has no build id to verify that the code shown is what ran; link it with "
               "one, as by -Wl,--build-id",
               binary->object->path);
    else if (!binary_is_verified(binary))
        notice(&annotation->once.input,
               "the samples have no build ids to verify that the code shown is what ran; "
               "prec --srcline and pscript --srcline add them");
    if (!listing_has_lines(listing) && binary->object->kind == OBJECT_FILE)
        notice(&annotation->once.input,
               "%s: no source lines, as it has no debug info for that code; build it with -g, or "
               "install its debug file",
               binary->object->path);
}

/* A binary may be a copy that was made later. 0 if unknown. */
static uint64_t built_by_ns(const struct annotation *annotation, const struct listing *listing)
{
    uint64_t ran_ns = build_of(annotation, listing->first)->ran_by_ns;
    uint64_t written_ns = listing->binary ? listing->binary->file->stamp.modified_ns : 0;
    return ran_ns && (!written_ns || ran_ns < written_ns) ? ran_ns : written_ns;
}

static void print_listing(struct annotation *annotation, const struct listing *listing,
                          struct writer *out)
{
    struct error reason;
    print_heading(annotation, listing, out);
    if (!check_listable(annotation, listing, &reason)) {
        listing_print_comment(out, "Not listed: %s", reason.message);
        notice(&annotation->once.input, "%s", reason.message);
        return;
    }
    if (!listing->instructions.count)
        listing_print_comment(out, "No instructions, as %s",
                              why_no_instructions(annotation, listing));
    listing_print(listing, annotation->style, &annotation->sources,
                  built_by_ns(annotation, listing), out);
    report_doubts(annotation, listing);
}

/* Fails for the reason of the hottest. */
static bool check_any_listable(const struct annotation *annotation, struct error *error)
{
    for (size_t i = annotation->listings.count; i-- > 0;)
        if (check_listable(annotation, &annotation->listings.items[i], error))
            return true;
    if (annotation->listings.count)
        return false;
    return fail(error, "%.*s has no samples of its own; --children shows what its calls cost",
                STR_ARG(annotation->hits->wanted));
}

static void annotation_deinit(struct annotation *annotation)
{
    array_each (listing, &annotation->listings)
        listing_deinit(listing);
    array_each (binary, &annotation->binaries)
        binary_destroy(*binary);
    array_deinit(&annotation->listings);
    array_deinit(&annotation->binaries);
    interner_deinit(&annotation->listing_keys);
    source_files_deinit(&annotation->sources);
    notices_once_deinit(&annotation->once);
}

bool annotation_print(const struct hits *hits, const struct search *search,
                      const struct listing_style *style, struct writer *out, struct error *error)
{
    if (!hits_check_found(hits, error))
        return false;
    struct annotation annotation = {hits, search, style, .sources.symfs = search->symfs};
    notices_once_init(&annotation.once, search->notices);
    make_listings(&annotation);
    bool ok = check_any_listable(&annotation, error);
    for (size_t i = 0; ok && i < annotation.listings.count; i++) {
        buffer_add_text(&out->buffer, i ? "\n" : "");
        print_listing(&annotation, &annotation.listings.items[i], out);
    }
    source_files_report(&annotation.sources, search->notices);
    annotation_deinit(&annotation);
    return ok;
}
