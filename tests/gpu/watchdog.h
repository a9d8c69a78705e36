/* Ends a rank that hangs, and prints where it was. Debuggers cannot always attach under MPS. */
#ifndef LAMPREY_TESTS_GPU_WATCHDOG_H
#define LAMPREY_TESTS_GPU_WATCHDOG_H

/* For the main thread. A later call starts the time anew. */
void watchdog_start(const char *scenario, unsigned seconds);

#endif
