#include "plugin/nccl/proxy.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "plugin/core/clock.h"
#include "plugin/hook/imports.h"
#include "plugin/hook/objects.h"
#include "plugin/nccl/intercept.h"

enum { PROXY_SLEEP_MS = 500, SHORT_SLEEP_MS = 10, HURRY_MS = 2 * PROXY_SLEEP_MS };

static _Atomic int64_t hurry_until;

/* A proxy thread that wakes to nothing looks at its flags and polls again. */
static int hurried_poll(struct pollfd *files, nfds_t count, int timeout_ms) {
    /* Pairs with the store in lamprey_proxy_hurry. */
    if (timeout_ms == PROXY_SLEEP_MS && lamprey_clock_ms() < atomic_load(&hurry_until))
        timeout_ms = SHORT_SLEEP_MS;
    return poll(files, count, timeout_ms);
}

static void rebind_if_poll(const struct lamprey_import *import, void *nccl) {
    if (!import->is_variable && strcmp(import->name, "poll") == 0)
        lamprey_imports_store(nccl, import->slot, (void *)hurried_poll);
}

static void rebind_poll(void) {
    struct dl_phdr_info nccl;
    if (lamprey_object_at(lamprey_intercept_adopted(), &nccl))
        lamprey_imports_visit(&nccl, rebind_if_poll, &nccl);
}

void lamprey_proxy_hurry(void) {
    /* Not before the first abort, so that a healthy job's NCCL is left as it is. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    /* Pairs with the load in hurried_poll. */
    atomic_store(&hurry_until, lamprey_clock_ms() + HURRY_MS);
    pthread_once(&once, rebind_poll);
}
