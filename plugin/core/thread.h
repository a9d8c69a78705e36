#ifndef LAMPREY_CORE_THREAD_H
#define LAMPREY_CORE_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* A thread that takes no signal: the program's are for its own threads. */
static inline bool lamprey_thread_start(pthread_t *thread, void *(*run)(void *), void *argument) {
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    const bool created = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return created;
}

#endif
