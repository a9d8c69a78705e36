/*
 * The part of the board that says which ranks are still there, and whether the team has failed.
 * Safe from any thread, and no call waits.
 */
#ifndef LAMPREY_CORE_HEALTH_H
#define LAMPREY_CORE_HEALTH_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

#include "kernels/args.h"
#include "plugin/core/report.h"

enum lamprey_fault {
    LAMPREY_NO_FAULT,
    LAMPREY_LOST_RANK,
    LAMPREY_TIMED_OUT,
    LAMPREY_LOST_SCRATCH,
    LAMPREY_MISUSE,
    LAMPREY_ABORTED /* only through liblamprey */
};

/* Room for eight ranks' different arguments. */
struct lamprey_account {
    char text[400];
};

struct lamprey_health {
    _Atomic uint32_t failure; /* 0, or the first fault with the seat that found it */
    struct {
        /*
         * Held by a thread of the rank. The kernel releases it when that process ends, whatever its
         * children keep open, and in any pid namespace.
         */
        pthread_mutex_t lifeline;
        _Atomic bool has_retired;
        _Atomic bool has_account;
        _Atomic bool was_told;
        struct lamprey_account account;
    } seats[LAMPREY_MAX_RANKS];
};

/* A seat counts as there from the first of these to the second. Both need the same thread. */
bool lamprey_health_attend(struct lamprey_health *health, int seat);
void lamprey_health_leave(struct lamprey_health *health, int seat);

/* Counts the seat as gone before it can leave, from any thread. */
void lamprey_health_retire(struct lamprey_health *health, int seat);

/* Of a seat that has attended. It can miss a departure while another rank asks too. */
bool lamprey_health_is_gone(struct lamprey_health *health, int seat);

/* Fails the team on every rank, for good. Only the first failure is kept. */
void lamprey_health_fail(struct lamprey_health *health, int seat, enum lamprey_fault fault,
                         const char *format, ...) LAMPREY_PRINTF(4);

/* A seat that hears of a failure for the first time also tells the user. `id` names the team. */
enum lamprey_fault lamprey_health_check(struct lamprey_health *health, int seat, uint64_t id);

/* Valid once the team has failed. */
struct lamprey_account lamprey_health_account(const struct lamprey_health *health);

#endif
