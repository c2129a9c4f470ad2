/* The table has a file to itself, so that only a command that offers the importers links them. */
#include "import/importer.h"

extern const struct importer bpftrace_importer, dtrace_importer, gdb_importer, jstack_importer,
    bcc_importer, pprof_importer, cpuprofile_importer, speedscope_importer;

const struct importer *const importers[] = {
    &bpftrace_importer,   &dtrace_importer,     &gdb_importer,
    &jstack_importer,     &bcc_importer,        &pprof_importer,
    &cpuprofile_importer, &speedscope_importer, NULL,
};
