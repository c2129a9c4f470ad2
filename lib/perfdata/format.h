/* The layout of perf.data, beyond what <linux/perf_event.h> has. */
#pragma once

#include <stdint.h>

#define PERFDATA_MAGIC "PERFILE2"
enum {
    PIPE_HEADER_SIZE = 16,
    FEATURE_BITS = 256
};

struct file_section {
    uint64_t offset, size;
};

struct file_header {
    char magic[8];
    uint64_t size;
    uint64_t attr_entry_size; /* an attr, then a file_section of its ids */
    struct file_section attrs, data, obsolete;
    /* A file_section for each bit that is set follows the data. */
    uint64_t features[FEATURE_BITS / 64];
};

enum feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCH = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_COMMAND_LINE = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_SAMPLE_TIME = 21,
    FEATURE_CLOCK_RESOLUTION = 23,
    FEATURE_DIRECTORY = 24,
    FEATURE_COMPRESSED = 27,
    FEATURE_CLOCK_DATA = 29,
};

/* In a file of prec's the kernel's boot id follows, as a string. perf reads no further than this.
 */
struct clock_data {
    uint32_t version, clock_id;
    uint64_t wall_ns, time_ns;
};

#define CLOCK_DATA_VERSION 1

/* The records that perf itself makes. */
enum {
    RECORD_ATTR = 64,
    RECORD_EVENT_TYPE = 65,
    RECORD_TRACING_DATA = 66,
    RECORD_FINISHED_ROUND = 68,
    RECORD_ID_INDEX = 69,
    RECORD_AUXTRACE_INFO = 70,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
    RECORD_PLAUSIBLE_LIMIT = 256, /* types yet to come will be below this */
    RECORD_FIRST_OF_SIMPLEPERF = 32768,
};

/* The words of a RECORD_AUXTRACE_INFO for Intel PT. Those named after bits mask an attr's config.
 */
enum {
    PT_INFO_PMU_TYPE,
    PT_INFO_TIME_SHIFT,
    PT_INFO_TIME_MULTIPLIER,
    PT_INFO_TIME_ZERO,
    PT_INFO_HAS_TIME_ZERO,
    PT_INFO_TSC_BIT,
    PT_INFO_NO_RETURN_COMPRESSION_BIT,
    PT_INFO_SWITCHES,
    PT_INFO_IS_SNAPSHOT,
    PT_INFO_IS_PER_CPU,
    PT_INFO_MTC_BIT,
    PT_INFO_MTC_PERIOD_BITS,
    PT_INFO_TSC_RATIO_NUMERATOR,
    PT_INFO_TSC_RATIO_DENOMINATOR,
    PT_INFO_CYC_BIT,
    PT_INFO_NOMINAL_RATIO,
};

/* How FEATURE_VERSION starts when prec wrote the file. Only a finished file of prec's has
 * FEATURE_SAMPLE_TIME. */
#define PREC_VERSION_PREFIX "pflame "
/* Among the options in FEATURE_COMMAND_LINE, if the names of threads have command lines. */
#define PREC_ARGV_OPTION "--argv"
