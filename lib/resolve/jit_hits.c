#include "resolve/jit_hits.h"

#include <sys/param.h>

/* A JIT that runs for days must not make its tally grow for days. */
enum {
    MOST_TALLIED_ADDRESSES = 65536
};

struct hit {
    struct location location;
    uint64_t count; /* of the frames that have not been counted as named or not */
    uint64_t first_ns, last_ns;
    bool was_tried;
};

struct tally {
    struct object *jit;
    ARRAY(struct hit) hits;
    struct table positions; /* in `hits`, from 1 */
    uint64_t functions_known;
};

static uint64_t key_of(const struct location *location)
{
    return location->offset << 1 | location->is_return;
}

static struct tally *tally_of(struct jit_hits *hits, struct object *jit)
{
    struct tally *tally = table_get(&hits->by_jit, (uintptr_t)jit).pointer;
    if (!tally) {
        tally = memory_new(struct tally);
        tally->jit = object_hold(jit);
        table_add(&hits->by_jit, (uintptr_t)jit, TABLE_POINTER(tally));
    }
    return tally;
}

static void destroy_tally(struct tally *tally)
{
    object_release(tally->jit);
    array_deinit(&tally->hits);
    table_deinit(&tally->positions);
    free(tally);
}

void jit_hits_add(struct jit_hits *hits, const struct location *location, uint64_t time_ns)
{
    struct tally *tally = tally_of(hits, location->object);
    uint64_t position = table_get(&tally->positions, key_of(location)).number;
    if (!position) {
        array_push(&tally->hits, (struct hit){*location, .first_ns = time_ns});
        position = tally->hits.count;
        table_add(&tally->positions, key_of(location), TABLE_NUMBER(position));
    }
    tally->hits.items[position - 1].count++;
    tally->hits.items[position - 1].last_ns = time_ns;
}

/* The first time after `from_ns` that the address is another function's, or 0 if it stays. */
static uint64_t find_change(struct places *places, const struct location *location,
                            uint64_t from_ns, uint64_t until_ns)
{
    struct jit_identity before = places_identify_jit(places, location, from_ns);
    if (jit_identity_equal(before, places_identify_jit(places, location, until_ns)))
        return 0;
    while (until_ns - from_ns > 1) {
        uint64_t middle_ns = from_ns + (until_ns - from_ns) / 2;
        if (jit_identity_equal(before, places_identify_jit(places, location, middle_ns)))
            from_ns = middle_ns;
        else
            until_ns = middle_ns;
    }
    return until_ns;
}

/* True if nothing more is to be done for the hit. What is known is complete up to `known_ns`. */
static bool settle_hit(struct jit_hits *hits, struct hit *hit, uint64_t known_ns, bool is_last_try)
{
    const struct location *location = &hit->location;
    const struct site *site = sites_find(hits->sites, location, true, hit->first_ns);
    hit->was_tried = true;
    if (hit->first_ns > known_ns)
        return false;
    /* What a jitdump has passed over will not come, but a map can have anything at its end. */
    if (!site->named && !is_last_try && known_ns == UINT64_MAX)
        return false;

    if (hit->count)
        quality_count_names(hits->quality, NULL, location, site, hit->count);
    hit->count = 0;
    uint64_t until_ns = MIN(hit->last_ns, known_ns);
    for (uint64_t at_ns = hit->first_ns;
         (at_ns = find_change(hits->places, location, at_ns, until_ns));)
        sites_find(hits->sites, location, true, at_ns);
    hit->first_ns = until_ns + 1;
    return hit->last_ns <= known_ns;
}

/* Of the process, and of those that it was forked from. */
static uint64_t count_functions(struct places *places, struct object *jit)
{
    uint64_t count = 0;
    for (; jit; jit = jit->parent)
        count += jit_names_count(places_jit_progress(places, jit)->names);
    return count;
}

static void settle_tally(struct jit_hits *hits, struct tally *tally, bool all)
{
    uint64_t functions = count_functions(hits->places, tally->jit);
    struct jit_names *names = places_jit_progress(hits->places, tally->jit)->names;
    bool is_last_try =
        all || jit_names_are_final(names) || tally->hits.count > MOST_TALLIED_ADDRESSES;
    bool may_lag = jit_files_of(tally->jit)->has_dump && !is_last_try;
    uint64_t known_ns = may_lag ? jit_names_dumped_until_ns(names) : UINT64_MAX;
    bool has_news = functions != tally->functions_known || is_last_try;
    tally->functions_known = functions;

    size_t kept = 0;
    array_each (hit, &tally->hits)
        if ((hit->was_tried && !has_news) || !settle_hit(hits, hit, known_ns, is_last_try))
            tally->hits.items[kept++] = *hit;
    if (kept == tally->hits.count)
        return;
    tally->hits.count = kept;
    table_deinit(&tally->positions);
    for (size_t i = 0; i < kept; i++)
        table_add(&tally->positions, key_of(&tally->hits.items[i].location), TABLE_NUMBER(i + 1));
}

void jit_hits_settle(struct jit_hits *hits, bool all)
{
    struct table unsettled = {0};
    table_each (slot, &hits->by_jit) {
        struct tally *tally = slot->value.pointer;
        settle_tally(hits, tally, all);
        if (tally->hits.count)
            table_add(&unsettled, slot->key, slot->value);
        else
            destroy_tally(tally);
    }
    table_deinit(&hits->by_jit);
    hits->by_jit = unsettled;
}

void jit_hits_deinit(struct jit_hits *hits)
{
    table_each (slot, &hits->by_jit)
        destroy_tally(slot->value.pointer);
    table_deinit(&hits->by_jit);
}
