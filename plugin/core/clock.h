#ifndef LAMPREY_CORE_CLOCK_H
#define LAMPREY_CORE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t lamprey_clock_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The pause between two looks at something that another process is about to finish. */
static inline void lamprey_clock_nap(void) {
    nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
}

#endif
