#include "pdiff/runs.h"

#include "base/text.h"
#include "cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool is_named_folded(const char *name)
{
    return str_ends(str_from(name), STR(".folded"));
}

/* What people keep beside their runs. */
static bool is_plainly_no_run(const char *name)
{
    static const char *const globs[] = {"README*", "*.md", "*.svg", "*.html", "*~"};
    for (size_t i = 0; i < COUNT_OF(globs); i++)
        if (fnmatch(globs[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

bool runs_list(const char *operand, file_names *paths, struct error *error)
{
    if (strcmp(operand, "-") == 0 || !is_folder(operand)) {
        array_push(paths, memory_strdup(operand));
        return true;
    }
    SCOPED_FD folder = open(operand, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return fail_errno(error, errno, "%s", operand);
    SCOPED_NAMES(names);
    file_list(folder, "*", &names, ".");
    bool has_folded = false;
    array_each (name, &names)
        has_folded |= is_named_folded(*name);

    size_t passed_over = 0;
    const char *slash = str_ends(str_from(operand), STR("/")) ? "" : "/";
    array_each (name, &names) {
        SCOPED_BUFFER(path);
        buffer_printf(&path, "%s%s%s", operand, slash, *name);
        if (is_plainly_no_run(*name) || is_folder(buffer_cstr(&path)))
            continue;
        if (has_folded && !is_named_folded(*name))
            passed_over++;
        else
            array_push(paths, memory_strdup(buffer_cstr(&path)));
    }
    if (passed_over)
        notice(&cli_notices, "%s: passed over %zu file%s not named *.folded", operand, passed_over,
               text_plural(passed_over));
    return paths->count > 0 ||
           fail(error, "%s: no runs in this folder; put a file from pcollapse there for each run",
                operand);
}
