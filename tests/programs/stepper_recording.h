/* For stepper.c: the records around a trace, and the perf.data that holds both. */
#pragma once

#include "stepper_packets.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

/* 2.4 GHz. */
#define TIME_MULTIPLIER UINT64_C(894784853)
#define TIME_ZERO_NS UINT64_C(5000000000)
enum {
    TIME_SHIFT = 31,
    PMU_TYPE = 8,
    EVENT_ID = 7,
    MOST_MAPPINGS = 256,
    /* In the config. */
    CYC_BIT = 1 << 1,
    MTC_BIT = 1 << 9,
    TSC_BIT = 1 << 10,
    NO_RETURN_COMPRESSION_BIT = 1 << 11,
    MTC_PERIOD_AT = 14,
    /* perf's own records and features. */
    RECORD_ATTR = 64,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE_INFO = 70,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    FEATURE_HOSTNAME = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_ARCH = 6,
    FEATURE_AUXTRACE = 18,
};

struct task {
    pid_t pid, tid;
};

static struct {
    bool is_per_thread, is_pipe, is_snapshot;
    size_t piece_size;
} form = {.piece_size = TRACE_SIZE};

static const struct cpu *current_cpu = cpus;
static char *records;
static size_t records_size;
static FILE *records_file;

static struct {
    pid_t pid;
    uint64_t start, inode;
} mappings[MOST_MAPPINGS];
static size_t mapping_count;

#define WORDS(...) (const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__})

static uint64_t pair(uint32_t first, uint32_t second)
{
    return (uint64_t)second << 32 | first;
}

static void write_header(FILE *out, uint32_t type, uint16_t misc, size_t size)
{
    struct perf_event_header header = {type, misc, (uint16_t)(sizeof header + size)};
    fwrite(&header, sizeof header, 1, out);
}

static void write_padded(FILE *out, const void *bytes, size_t size, size_t padded_size)
{
    fwrite(bytes, 1, size, out);
    for (; size < padded_size; size++)
        fputc(0, out);
}

/* `text` may be NULL. */
static void add_record(uint32_t type, uint16_t misc, struct task task, const char *text,
                       const uint64_t *words, size_t size)
{
    if (!records_file)
        records_file = open_memstream(&records, &records_size);
    uint64_t time_ns = TIME_ZERO_NS + (uint64_t)((__uint128_t)tsc * TIME_MULTIPLIER >> TIME_SHIFT);
    uint64_t trailer[] = {pair(task.pid, task.tid), form.is_per_thread ? EVENT_ID : time_ns,
                          current_cpu - cpus, EVENT_ID};
    size_t trailer_size = form.is_per_thread ? 2 * sizeof *trailer : sizeof trailer;
    size_t text_size = text ? roundup(strlen(text) + 1, sizeof *words) : 0;
    write_header(records_file, type, misc, size + text_size + trailer_size);
    fwrite(words, 1, size, records_file);
    if (text)
        write_padded(records_file, text, strlen(text), text_size);
    fwrite(trailer, 1, trailer_size, records_file);
    tsc += TICKS_PER_INSTRUCTION;
}

static FILE *open_proc(struct task task, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/%s", task.tid, name);
    FILE *file = fopen(path, "r");
    if (!file)
        err(1, "%s", path);
    return file;
}

static void record_comm(struct task task, bool is_exec)
{
    char comm[32] = "";
    FILE *file = open_proc(task, "comm");
    if (fscanf(file, "%31[^\n]", comm) != 1)
        errx(1, "a thread has no name");
    fclose(file);
    add_record(PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0, task, comm,
               WORDS(pair(task.pid, task.tid)));
    mapping_count = 0;
}

static bool is_new_mapping(pid_t pid, uint64_t start, uint64_t inode)
{
    for (size_t i = 0; i < mapping_count; i++)
        if (mappings[i].pid == pid && mappings[i].start == start && mappings[i].inode == inode)
            return false;
    if (mapping_count < MOST_MAPPINGS)
        mappings[mapping_count++] = (__typeof__(*mappings)){pid, start, inode};
    return true;
}

static void record_new_mappings(struct task task)
{
    FILE *file = open_proc(task, "maps");
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char access[5], path[PATH_MAX] = "//anon";
        unsigned long start, end, offset, inode;
        unsigned major, minor;
        /* NOLINTNEXTLINE(cert-err34-c): the kernel's numbers fit. */
        sscanf(line, "%lx-%lx %4s %lx %x:%x %lu %[^\n]", &start, &end, access, &offset, &major,
               &minor, &inode, path);
        if (access[2] == 'x' && start <= INT64_MAX && is_new_mapping(task.pid, start, inode))
            add_record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, task, path,
                       WORDS(pair(task.pid, task.tid), start, end - start, offset,
                             pair(major, minor), inode, 0,
                             pair(PROT_READ | PROT_EXEC, MAP_PRIVATE)));
    }
    fclose(file);
}

static void record_task(uint32_t type, struct task task, struct task parent)
{
    add_record(type, 0, parent, NULL,
               WORDS(pair(task.pid, parent.pid), pair(task.tid, parent.tid), 0));
}

static void record_switch(struct task task, bool is_out)
{
    if (!form.is_per_thread)
        add_record(PERF_RECORD_SWITCH, is_out ? PERF_RECORD_MISC_SWITCH_OUT : 0, task, NULL, &tsc,
                   0);
}

static void record_truncation(struct task task, const struct cpu *cpu)
{
    add_record(PERF_RECORD_AUX, 0, task, NULL, WORDS(0, cpu->size, PERF_AUX_FLAG_TRUNCATED));
}

static void write_record(FILE *out, uint32_t type, const uint64_t *words, size_t size)
{
    write_header(out, type, 0, size);
    fwrite(words, 1, size, out);
}

/* The trace comes last, as it does when its buffer never fills. */
static void write_data(FILE *out, struct task first)
{
    const uint64_t intel_pt = 1, switch_records = 2, update_of_name = 2;
    const struct {
        uint64_t kind, id;
        char name[16];
    } update = {update_of_name, EVENT_ID, "intel_pt/cyc/u"};
    write_record(out, RECORD_EVENT_UPDATE, &update.kind, sizeof update);
    write_record(out, RECORD_AUXTRACE_INFO,
                 WORDS(intel_pt, PMU_TYPE, TIME_SHIFT, TIME_MULTIPLIER, TIME_ZERO_NS, true, TSC_BIT,
                       NO_RETURN_COMPRESSION_BIT, form.is_per_thread ? 0 : switch_records,
                       form.is_snapshot, !form.is_per_thread, MTC_BIT, 0xf << MTC_PERIOD_AT,
                       TSC_PER_CRYSTAL, 1, CYC_BIT, NOMINAL_RATIO, 0));
    fflush(records_file);
    fwrite(records, 1, records_size, out);
    for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
        for (size_t at = 0, size; at < cpus[cpu].size; at += size) {
            const uint8_t *rest = cpus[cpu].trace + at;
            size = MIN(form.piece_size, cpus[cpu].size - at);
            size_t padded_size = roundup(size, sizeof(uint64_t));
            write_record(out, RECORD_AUXTRACE,
                         WORDS(padded_size, at, tsc, pair(cpu, first.tid),
                               pair(form.is_per_thread ? UINT32_MAX : cpu, 0)));
            write_padded(out, rest, size, padded_size);
        }
    }
    write_record(out, RECORD_FINISHED_ROUND, &tsc, 0);
}

struct feature {
    uint64_t number;
    uint32_t size;
    char text[124];
};

static void write_recording(const char *path, struct task first)
{
    struct perf_event_attr attr = {
        .type = PMU_TYPE,
        .size = sizeof attr,
        .config = CYC_BIT | MTC_BIT | TSC_BIT | MTC_SHIFT << MTC_PERIOD_AT |
                  (compresses_returns ? 0 : NO_RETURN_COMPRESSION_BIT),
        .sample_period = 1,
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                       (form.is_per_thread ? 0 : PERF_SAMPLE_TIME | PERF_SAMPLE_CPU),
        .exclude_kernel = !traces_kernel,
        .exclude_hv = !traces_kernel,
        .sample_id_all = true,
        .context_switch = !form.is_per_thread,
    };
    struct utsname host;
    struct feature features[] = {{FEATURE_HOSTNAME},
                                 {FEATURE_OS_RELEASE},
                                 {FEATURE_ARCH},
                                 {FEATURE_AUXTRACE}}; /* an index, which may be empty */
    const size_t count = sizeof features / sizeof *features;
    const size_t feature_size = sizeof *features - sizeof features->number;
    uname(&host);
    for (size_t i = 0; features[i].number != FEATURE_AUXTRACE; i++) {
        features[i].size = sizeof features[i].text;
        snprintf(features[i].text, sizeof features[i].text, "%s",
                 (char *[]){host.nodename, host.release, host.machine}[i]);
    }
    FILE *out = fopen(path, "w");
    if (!out)
        err(1, "%s", path);
    fputs("PERFILE2", out);
    if (form.is_pipe) {
        fwrite(WORDS(2 * sizeof(uint64_t)), 1, out);
        write_header(out, RECORD_ATTR, 0, sizeof attr + sizeof(uint64_t));
        fwrite(&attr, sizeof attr, 1, out);
        fwrite(WORDS(EVENT_ID), 1, out);
        for (size_t i = 0; features[i].number != FEATURE_AUXTRACE; i++)
            write_record(out, RECORD_FEATURE, &features[i].number, sizeof features[i]);
        write_data(out, first);
    } else {
        const uint64_t header_size = 104, entry_size = sizeof attr + 2 * sizeof(uint64_t);
        const uint64_t data_at = header_size + entry_size + sizeof(uint64_t);
        fseek(out, (long)header_size, SEEK_SET);
        fwrite(&attr, sizeof attr, 1, out);
        fwrite(WORDS(header_size + entry_size, sizeof(uint64_t), EVENT_ID), 1, out);
        write_data(out, first);
        uint64_t end = (uint64_t)ftell(out);
        for (size_t i = 0; i < count; i++)
            fwrite(WORDS(end + count * 2 * sizeof(uint64_t) + i * feature_size, feature_size), 1,
                   out);
        for (size_t i = 0; i < count; i++)
            fwrite(&features[i].size, feature_size, 1, out);
        fseek(out, sizeof(uint64_t), SEEK_SET);
        fwrite(WORDS(header_size, entry_size, header_size, entry_size, data_at, end - data_at, 0, 0,
                     1 << FEATURE_HOSTNAME | 1 << FEATURE_OS_RELEASE | 1 << FEATURE_ARCH |
                         1 << FEATURE_AUXTRACE,
                     0, 0, 0),
               1, out);
    }
    if (fclose(out))
        err(1, "%s", path);
}
