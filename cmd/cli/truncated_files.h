/*
 * libelf and libdw map the files of other programs, and anyone may cut those short. Touching a page
 * that is gone raises SIGBUS, which must not cost the whole recording.
 */
#pragma once

/* From now on such a page reads as zeros. */
void truncated_files_survive(void);
/* Says so, if one did. */
void truncated_files_report(void);
