/* Why /proc/kallsyms shows this process no addresses, and what would make it. */
#pragma once

#include "base/buffer.h"

struct kallsyms_access {
    bool is_readable;
    long long kptr_restrict, paranoid;
    bool has_syslog_capability;
    bool is_root;
};

struct kallsyms_access kallsyms_access_read(void);
/* Appends the cause and the remedy. */
void kallsyms_explain_hidden(struct buffer *out, struct kallsyms_access access);
