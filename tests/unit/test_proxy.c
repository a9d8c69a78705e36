/* An abort shortens the sleep of NCCL's proxy thread, and later sleeps are NCCL's own again. */
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/scenarios/job.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"

static int proxy_slept_ms;

/* In place of libc's. Only the stand-in's proxy polls no files. */
__attribute__((visibility("default"))) int poll(struct pollfd *fds, nfds_t nfds, int timeout) {
    if (nfds == 0)
        proxy_slept_ms = timeout;
    const struct timespec span = {timeout / 1000, timeout % 1000 * 1000000L};
    return ppoll(fds, nfds, timeout >= 0 ? &span : NULL, NULL);
}

static void abort_ours_and_then_another(void) {
    struct job job = job_open();
    job_warm_up(&job);
    world_barrier();
    MUST(ncclCommAbort(job.comm));
    MUST(cu.StreamDestroy(job.stream));
    REQUIRE(proxy_slept_ms > 0 && proxy_slept_ms <= 10, "the proxy slept %d ms", proxy_slept_ms);

    unsetenv("NCCL_TUNER_PLUGIN");
    ncclComm_t stock = world_new_comm(true);
    sleep(1);
    MUST(ncclCommAbort(stock));
    REQUIRE(proxy_slept_ms == 500, "a later sleep took %d ms", proxy_slept_ms);
}

START_TEST(only_an_abort_hurries_the_proxy) {
    ck_assert(on_standin(2, -1, NULL, abort_ours_and_then_another));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, only_an_abort_hurries_the_proxy);
}
