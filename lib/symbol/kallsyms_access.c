#include "symbol/kallsyms_access.h"

#include "base/file.h"

#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The kernel's PROC_USER_INIT_INO. A capability in any other user namespace does not count here. */
#define FIRST_USER_NAMESPACE 0xEFFFFFFDU

static bool has_syslog_capability(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    struct stat user_namespace;
    return syscall(SYS_capget, &header, sets) == 0 &&
           sets[CAP_TO_INDEX(CAP_SYSLOG)].effective & CAP_TO_MASK(CAP_SYSLOG) &&
           (stat("/proc/self/ns/user", &user_namespace) < 0 ||
            user_namespace.st_ino == FIRST_USER_NAMESPACE);
}

struct kallsyms_access kallsyms_access_read(void)
{
    struct kallsyms_access found = {.has_syslog_capability = has_syslog_capability(),
                                    .is_root = geteuid() == 0};
    SCOPED_FD fd = file_open_regular("/proc/kallsyms");
    found.is_readable = fd >= 0 &&
                        file_read_number("/proc/sys/kernel/kptr_restrict", &found.kptr_restrict) &&
                        file_read_number("/proc/sys/kernel/perf_event_paranoid", &found.paranoid);
    return found;
}

/*
 * The kernel shows addresses to all at kptr_restrict 0 if perf_event_paranoid is at most 1; to
 * CAP_SYSLOG at 0 or 1; and to nobody at 2.
 */
void kallsyms_explain_hidden(struct buffer *out, struct kallsyms_access access)
{
    bool open_to_all = access.kptr_restrict == 0 && access.paranoid <= 1;
    if (!access.is_readable || open_to_all ||
        (access.has_syslog_capability && access.kptr_restrict <= 1)) {
        buffer_add_text(out, "/proc/kallsyms cannot be read here, or is empty");
        return;
    }
    buffer_add_text(out, "/proc/kallsyms hides its addresses");
    if (access.kptr_restrict > 1)
        buffer_printf(out, " from everyone, as kernel.kptr_restrict is %lld; ",
                      access.kptr_restrict);
    else
        buffer_printf(out, " from a process without CAP_SYSLOG; %s, or: ",
                      access.is_root ? "start the container with --cap-add SYSLOG"
                                     : "run with sudo");
    buffer_add_text(out, "sudo sysctl");
    if (access.has_syslog_capability) {
        buffer_add_text(out, " kernel.kptr_restrict=1");
        return;
    }
    buffer_add_text(out, access.kptr_restrict ? " kernel.kptr_restrict=0" : "");
    buffer_add_text(out, access.paranoid > 1 ? " kernel.perf_event_paranoid=1" : "");
}
