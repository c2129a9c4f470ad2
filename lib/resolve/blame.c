#include "resolve/blame.h"

#include "base/buffer.h"

#define SMALLEST_REPORTED_PERCENT 0.5
enum {
    MOST_OBJECTS_KEPT = 1024,
    MOST_OBJECTS_SHOWN = 3
};

struct blamed_object {
    uint64_t count;
    char path[];
};

typedef ARRAY(struct blamed_object *) blamed_objects;

static int most_blamed_object_first(const void *left, const void *right)
{
    const struct blamed_object *a = *(struct blamed_object *const *)left;
    const struct blamed_object *b = *(struct blamed_object *const *)right;
    return a->count != b->count ? THREE_WAY(b->count, a->count) : strcmp(a->path, b->path);
}

static blamed_objects rank_objects(const struct blamed_cause *cause)
{
    blamed_objects ranked = {0};
    table_each (slot, &cause->objects)
        array_push(&ranked, slot->value.pointer);
    array_sort(&ranked, most_blamed_object_first);
    return ranked;
}

static void forget_lesser_half(struct blamed_cause *cause)
{
    blamed_objects ranked = rank_objects(cause);
    for (size_t i = ranked.count / 2; i < ranked.count; i++) {
        table_remove(&cause->objects, hash_str(str_from(ranked.items[i]->path)));
        free(ranked.items[i]);
    }
    array_deinit(&ranked);
}

static struct blamed_cause *find_cause(struct blame *blame, const char *text)
{
    array_each (cause, &blame->causes)
        if (cause->text == text)
            return cause;
    array_push(&blame->causes, (struct blamed_cause){.text = text});
    return &array_last(&blame->causes);
}

void blame_add(struct blame *blame, const char *cause, const char *path, uint64_t count)
{
    struct blamed_cause *blamed = find_cause(blame, cause);
    struct str name = str_from(path);
    uint64_t hash = hash_str(name);
    struct blamed_object *object = table_get(&blamed->objects, hash).pointer;
    if (!object) {
        if (blamed->objects.count == MOST_OBJECTS_KEPT)
            forget_lesser_half(blamed);
        object = memory_zeroed(1, sizeof *object + name.len + 1);
        memcpy(object->path, name.ptr, name.len);
        table_add(&blamed->objects, hash, TABLE_POINTER(object));
    }
    object->count += count;
    blamed->count += count;
}

double percent_rounded_down(uint64_t part, uint64_t whole)
{
    return whole ? (double)(uint64_t)(1000 * (double)part / (double)whole) / 10 : 100;
}

/* "A", "A and B", or "A, B, C and others". */
static void add_objects(struct buffer *out, const struct blamed_cause *cause)
{
    blamed_objects ranked = rank_objects(cause);
    for (size_t i = 0; i < ranked.count && i <= MOST_OBJECTS_SHOWN; i++) {
        bool is_last = i + 1 == ranked.count || i == MOST_OBJECTS_SHOWN;
        buffer_add_text(out, i == 0 ? "" : is_last ? " and " : ", ");
        buffer_add_text(out, i == MOST_OBJECTS_SHOWN ? "others" : ranked.items[i]->path);
    }
    array_deinit(&ranked);
}

static int largest_cause_first(const void *a, const void *b)
{
    return array_compare_keys(b, a);
}

void blame_report(struct blame *blame, uint64_t whole, const char *what,
                  const struct notices *notices)
{
    uint64_t sum = 0;
    array_each (cause, &blame->causes)
        sum += cause->count;
    if (sum * 100 <= whole)
        return;
    array_sort(&blame->causes, largest_cause_first);
    array_each (cause, &blame->causes) {
        double percent = percent_rounded_down(cause->count, whole);
        SCOPED_BUFFER(objects);
        add_objects(&objects, cause);
        if (cause == blame->causes.items || percent >= SMALLEST_REPORTED_PERCENT)
            notice(notices, "%.1f%% of %s in %s: %s", percent, what, buffer_cstr(&objects),
                   cause->text);
    }
}

void blame_deinit(struct blame *blame)
{
    array_each (cause, &blame->causes) {
        table_each (slot, &cause->objects)
            free(slot->value.pointer);
        table_deinit(&cause->objects);
    }
    array_deinit(&blame->causes);
}
