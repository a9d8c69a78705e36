#include "plugin/core/watch.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "plugin/core/clock.h"
#include "plugin/core/stall.h"
#include "plugin/core/thread.h"

enum { TICK_MS = 200 };

/* What the thread knows of the newest long wait. */
struct vigil {
    uint64_t call; /* with the restarts above it */
    struct lamprey_stall stall;
    unsigned gone;    /* ranks that were so before the newest question */
    unsigned doubted; /* ranks that the previous answer missed after they had gone */
};

static void follow(struct lamprey_team *team, struct vigil *vigil, struct lamprey_answer answer) {
    /* Pairs with the increment in lamprey_suspension_release. */
    const uint64_t call = (uint64_t)atomic_load(&team->watch.restarts) << 32 | answer.call;
    if (call != vigil->call) {
        *vigil = (struct vigil){.call = call,
                                .stall = {.rank = lamprey_board_rank_of(team->board, team->seat),
                                          .since_ms = lamprey_clock_ms()},
                                .gone = vigil->gone};
    }
    snprintf(vigil->stall.call, sizeof vigil->stall.call,
             "call %" PRIu32 " (%s of %zu %s, %" PRIu32 " bytes)", answer.call,
             lamprey_op_names[answer.op], answer.bytes / lamprey_types[answer.type].bytes,
             lamprey_types[answer.type].name, answer.bytes);
    /* A thread that was preempted can answer once from a poll made before the peer's last push. */
    const unsigned lost = answer.missing & vigil->doubted;
    vigil->doubted = answer.missing & vigil->gone;
    if (lamprey_stall_judge(team, &vigil->stall, answer.missing, lost))
        lamprey_signals_stop(&team->host->signals);

    for (int seat = 0; seat < team->plan.ranks; seat++)
        if (seat != team->seat && lamprey_health_is_gone(lamprey_board_health(team->board), seat))
            vigil->gone |= 1U << lamprey_board_rank_of(team->board, seat) % LAMPREY_MAX_RANKS;
}

static void tick(struct lamprey_team *team, struct vigil *vigil) {
    /* Until then there are no ranks, and only the probe runs, which has a deadline of its own. */
    if (lamprey_board_all_arrived(team->board, team->plan.ranks)) {
        const struct lamprey_answer answer = lamprey_signals_read(&team->host->signals);
        if (answer.missing != 0)
            follow(team, vigil, answer);
        lamprey_signals_ask(&team->host->signals);
    }
    const enum lamprey_fault fault = lamprey_team_fault(team);
    /* Pairs with the store in the C API's destroy. */
    if (fault != LAMPREY_NO_FAULT && atomic_load(&team->watch.stops_on_failure))
        lamprey_signals_stop(&team->host->signals);
}

/* False once the watch is to end. */
static bool sleep_until_tick(struct lamprey_watch *watch) {
    const int64_t due = lamprey_clock_ms() + TICK_MS;
    const struct timespec deadline = {due / 1000, due % 1000 * 1000000};
    pthread_mutex_lock(&watch->lock);
    while (watch->state == LAMPREY_WATCH_RUNNING &&
           pthread_cond_timedwait(&watch->changed, &watch->lock, &deadline) == 0)
        continue;
    const bool goes_on = watch->state == LAMPREY_WATCH_RUNNING;
    pthread_mutex_unlock(&watch->lock);
    return goes_on;
}

static void set_state(struct lamprey_watch *watch, int state) {
    pthread_mutex_lock(&watch->lock);
    watch->state = state;
    pthread_cond_broadcast(&watch->changed);
    pthread_mutex_unlock(&watch->lock);
}

static void *run(void *argument) {
    struct lamprey_team *team = argument;
    struct lamprey_health *health = lamprey_board_health(team->board);
    pthread_setname_np(pthread_self(), "lamprey watch");
    const bool attends = lamprey_health_attend(health, team->seat);
    set_state(&team->watch, attends ? LAMPREY_WATCH_RUNNING : LAMPREY_WATCH_ENDING);
    if (!attends)
        return NULL;
    for (struct vigil vigil = {0}; sleep_until_tick(&team->watch);)
        tick(team, &vigil);
    /* A job that ends at once still hears of its failure. */
    lamprey_team_fault(team);
    lamprey_health_leave(health, team->seat);
    return NULL;
}

bool lamprey_watch_start(struct lamprey_team *team, struct lamprey_reason *why) {
    struct lamprey_watch *watch = &team->watch;
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&watch->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&watch->lock, NULL);
    if (!lamprey_thread_start(&watch->thread, run, team))
        return lamprey_refuse(why, "starting a thread failed");
    watch->process = getpid();

    pthread_mutex_lock(&watch->lock);
    while (watch->state == LAMPREY_WATCH_STARTING)
        pthread_cond_wait(&watch->changed, &watch->lock);
    const bool runs = watch->state == LAMPREY_WATCH_RUNNING;
    pthread_mutex_unlock(&watch->lock);
    return runs || lamprey_refuse(why, "the system has no robust mutexes");
}

void lamprey_watch_end(struct lamprey_team *team) {
    struct lamprey_watch *watch = &team->watch;
    /* A forked child has a copy of the team, but not its thread. */
    if (watch->process != getpid())
        return;
    set_state(watch, LAMPREY_WATCH_ENDING);
    pthread_join(watch->thread, NULL);
    pthread_cond_destroy(&watch->changed);
    pthread_mutex_destroy(&watch->lock);
    watch->process = 0;
}
