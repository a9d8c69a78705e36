/* A world of forked processes, for tests that need no MPI. */
#ifndef LAMPREY_TESTS_WORLD_FORK_H
#define LAMPREY_TESTS_WORLD_FORK_H

#include "tools/support/world.h"

/*
 * Runs `body` in `ranks` new processes. True if all return, except that rank `doomed` (or -1) must
 * be killed. The first failure ends the others.
 */
bool world_fork(int ranks, int doomed, void (*body)(void));

#endif
