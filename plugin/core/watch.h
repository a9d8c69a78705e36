/*
 * A thread for each team, which shows the peers that this rank is there, and follows its kernels'
 * long waits. It has to ask, since a graph's replays pass the host by. It never calls the driver.
 */
#ifndef LAMPREY_CORE_WATCH_H
#define LAMPREY_CORE_WATCH_H

#include <pthread.h>
#include <stdint.h>
#include <sys/types.h>

#include "plugin/core/report.h"

struct lamprey_team;

struct lamprey_watch {
    pid_t process;                 /* that has the thread; 0 without one */
    _Atomic uint32_t restarts;     /* of the count of calls, which goes with the scratch */
    _Atomic bool stops_on_failure; /* the kernels, for a team that nobody can abort any more */
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    enum { LAMPREY_WATCH_STARTING, LAMPREY_WATCH_RUNNING, LAMPREY_WATCH_ENDING } state;
};

/* Needs the team's board and signals. End the watch whatever the outcome. */
bool lamprey_watch_start(struct lamprey_team *team, struct lamprey_reason *why);

/* From here on the peers count this rank as gone. */
void lamprey_watch_end(struct lamprey_team *team);

#endif
