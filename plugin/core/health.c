#include "plugin/core/health.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

bool lamprey_health_attend(struct lamprey_health *health, int seat) {
    pthread_mutex_t *lifeline = &health->seats[seat].lifeline;
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    const bool attends =
        pthread_mutex_init(lifeline, &attributes) == 0 && pthread_mutex_trylock(lifeline) == 0;
    pthread_mutexattr_destroy(&attributes);
    return attends;
}

void lamprey_health_leave(struct lamprey_health *health, int seat) {
    pthread_mutex_unlock(&health->seats[seat].lifeline);
}

void lamprey_health_retire(struct lamprey_health *health, int seat) {
    /* Pairs with the load below. */
    atomic_store(&health->seats[seat].has_retired, true);
}

bool lamprey_health_is_gone(struct lamprey_health *health, int seat) {
    /* Pairs with the store above. */
    if (atomic_load(&health->seats[seat].has_retired))
        return true;
    pthread_mutex_t *lifeline = &health->seats[seat].lifeline;
    const int result = pthread_mutex_trylock(lifeline);
    if (result == EOWNERDEAD)
        pthread_mutex_consistent(lifeline);
    else if (result != 0)
        return false;
    pthread_mutex_unlock(lifeline);
    return true;
}

void lamprey_health_fail(struct lamprey_health *health, int seat, enum lamprey_fault fault,
                         const char *format, ...) {
    /* Pairs with the same exchange on this rank's other threads, so that one writes the account. */
    if (atomic_exchange(&health->seats[seat].has_account, true))
        return;
    struct lamprey_account *account = &health->seats[seat].account;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(account->text, sizeof account->text, format, arguments);
    va_end(arguments);
    uint32_t none = 0;
    /* Publishes the account to the loads below. */
    atomic_compare_exchange_strong(&health->failure, &none,
                                   (uint32_t)fault * LAMPREY_MAX_RANKS + (uint32_t)seat);
}

struct lamprey_account lamprey_health_account(const struct lamprey_health *health) {
    /* Pairs with the swap in lamprey_health_fail. */
    struct lamprey_account account =
        health->seats[atomic_load(&health->failure) % LAMPREY_MAX_RANKS].account;
    account.text[sizeof account.text - 1] = '\0';
    return account;
}

enum lamprey_fault lamprey_health_check(struct lamprey_health *health, int seat, uint64_t id) {
    /* Pairs with the swap in lamprey_health_fail. */
    const enum lamprey_fault fault = atomic_load(&health->failure) / LAMPREY_MAX_RANKS;
    /* Pairs with the same exchange on this rank's other threads, so that one speaks. */
    if (fault != LAMPREY_NO_FAULT && !atomic_exchange(&health->seats[seat].was_told, true)) {
        const struct lamprey_account account = lamprey_health_account(health);
        lamprey_report("communicator %016" PRIx64 " has failed: %s", id, account.text);
    }
    return fault;
}
