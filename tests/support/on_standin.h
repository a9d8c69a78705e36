/* Runs ranks on the stand-in driver and NCCL, with the real plugin. */
#ifndef LAMPREY_TESTS_ON_STANDIN_H
#define LAMPREY_TESTS_ON_STANDIN_H

#include <stdbool.h>

/*
 * As world_fork. Each rank calls `prepare` (or NULL) to set its variables, takes its GPU and runs
 * `body`. It fails if it leaves a violation, a GPU resource or an open file behind.
 */
bool on_standin(int ranks, int doomed, void (*prepare)(void), void (*body)(void));

/* See standin/inspect.h. */
int count_violations(void);
int count_launches(const char *part);
int count_handovers(void);
void set_fault(const char *fault);

#endif
