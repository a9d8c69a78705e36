/* Runs what may crash or hang, such as a driver or a strange library, in a process of its own. */
#ifndef LAMPREY_TOOLS_CHILD_H
#define LAMPREY_TOOLS_CHILD_H

#include <stddef.h>

struct child {
    enum { CHILD_SUCCEEDED, CHILD_FAILED, CHILD_TIMED_OUT } outcome;
    char output[16384]; /* its stdout and stderr, less the middle if they are long */
};

/*
 * `body` gets a copy of the `bytes` at `data`, and they come back as it left them. It succeeds by
 * returning, or by becoming a program that does.
 */
void child_run(void (*body)(void *data), void *data, size_t bytes, int seconds,
               struct child *child);

#endif
