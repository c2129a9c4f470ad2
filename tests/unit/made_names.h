/* Makes a recording whose files are nowhere, and names for it. */
#pragma once

#include "made_recording.h"

#include "perfdata/annex.h"
#include "symbol/name_log.h"

/* Where each object is mapped. */
#define IN_FILE UINT64_C(0x10000)
#define IN_JIT UINT64_C(0x20000)
#define IN_NO_CODE UINT64_C(0x7000000000000000)

static inline void add_mapping(struct buffer *out, uint64_t start, const char *path)
{
    SCOPED_BUFFER(body);
    buffer_add_str(&body, WORDS(THREAD(1), start, 0x1000, 0));
    buffer_add_text(&body, path);
    buffer_fill(&body, 0, sizeof(uint64_t) - body.len % sizeof(uint64_t));
    buffer_add_str(&body, WORDS(THREAD(1), 1));
    add_record(out, PERF_RECORD_MMAP, buffer_str(&body));
}

/* As of a writer that is still at work, so records can be appended. */
static inline void begin_recording_of_places(struct buffer *out)
{
    make_file_form(out, plain_attr(), STR(""));
    add_mapping(out, IN_FILE, "/nowhere/oven");
    add_mapping(out, IN_JIT, "//anon");
    add_mapping(out, IN_NO_CODE, "[script]");
}

static inline void add_chain(struct buffer *out, uint64_t time, struct str addresses)
{
    SCOPED_BUFFER(body);
    buffer_add_str(
        &body, WORDS(0, THREAD(1), time, 1 + addresses.len / sizeof(uint64_t), PERF_CONTEXT_USER));
    buffer_add_str(&body, addresses);
    add_record(out, PERF_RECORD_SAMPLE, buffer_str(&body));
}

static inline uint64_t log_object(struct name_log *log, const char *path)
{
    return name_log_add_object(log, &(struct object){.path = (char *)path},
                               (struct name_sources){.has_debug_info = true});
}

static inline void log_function(struct name_log *log, uint64_t object, struct place_key key,
                                const char *symbol)
{
    name_log_add_place(log, object, key, &(struct place_names){symbol});
}

static inline void log_places(struct buffer *entries)
{
    struct name_log log = {0};
    struct source_call calls[] = {{"_ZN4Oven4heatEv", "/src/oven.h", 7}, {"bake", "/src/a.c", 9}};
    uint64_t file = log_object(&log, "/nowhere/oven");
    name_log_add_place(&log, file, (struct place_key){0x10},
                       &(struct place_names){"bake", .calls = {calls, COUNT_OF(calls)}});
    log_function(&log, file, (struct place_key){0x20}, "starts_here");
    log_function(&log, file, (struct place_key){0x20, true}, "ends_here");
    log_function(&log, file, (struct place_key){0x30}, "unwound");
    uint64_t jit = log_object(&log, "/tmp/perf-4201.map");
    log_function(&log, jit, (struct place_key){IN_JIT, false, 10}, NULL);
    log_function(&log, jit, (struct place_key){IN_JIT, false, 20}, "second");
    log_function(&log, jit, (struct place_key){IN_JIT, false, 30}, NULL);
    log_function(&log, jit, (struct place_key){IN_JIT, false, 10}, "named_late");
    log_function(&log, log_object(&log, "[script]"), (struct place_key){1}, "interpreted");
    buffer_add_str(entries, buffer_str(&log.entries));
    name_log_deinit(&log);
}

static inline void add_annex(struct buffer *out, struct str entries)
{
    struct annex_encoder encoder = {0};
    annex_encode(&encoder, out, entries);
    annex_encoder_deinit(&encoder);
}
