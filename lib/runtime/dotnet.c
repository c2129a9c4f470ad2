/* .NET's compiler gives no frame record to a function that has no loop and makes few calls. */
#include "runtime/runtime.h"

#include "process/proc.h"

/* A program that is published as one file has the runtime linked in, but still has its memfd. */
static bool omits_frame_pointers(struct jit_files *files)
{
    SCOPED_BUFFER(maps);
    return proc_read(files->pid, "maps", &maps) &&
           (str_find(buffer_str(&maps), STR("/libcoreclr.so")) ||
            str_find(buffer_str(&maps), STR("/memfd:doublemapper")));
}

const struct runtime runtime_dotnet = {.omits_frame_pointers = omits_frame_pointers};
