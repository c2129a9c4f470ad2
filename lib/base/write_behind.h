/* A thread that writes one lot of output while its owner makes the next. */
#pragma once

/* The thread starts with the first lot. It is "prec:write" in top -H. */
struct write_behind *write_behind_create(void (*write_lot)(void *context), void *context);
/* Waits first. */
void write_behind_destroy(struct write_behind *behind);

/* Only after write_behind_wait(). The owner writes the lot itself if no thread will start. */
void write_behind_start(struct write_behind *behind);
/* After this, the lot and whatever came of it are the owner's again. Takes NULL. */
void write_behind_wait(struct write_behind *behind);
