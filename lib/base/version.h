/* Which release this is, and for which machine it was built. */
#pragma once

#define PFLAME_VERSION "0.1.0"

#if defined(__aarch64__)
#define HOST_ARCH "aarch64"
#else
#define HOST_ARCH "x86_64"
#endif
