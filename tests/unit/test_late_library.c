/* A library that is loaded after a communicator was made. */
#include <dlfcn.h>

#include "tests/scenarios/job.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"
#include "tests/unit/fixtures/extension.h"

static void sum_in(void *extension, ncclComm_t comm) {
    struct sample sample = job_sample(ncclFloat32, 100, SAMPLE_WHOLE);
    MUST(((__typeof__(extension_sum) *)dlsym(extension, "extension_sum"))(&sample, comm));
    job_finish(&(struct job){0}, &sample, 1);
}

/* It rebinds the library on this rank alone. */
static void make_communicator_of_one(void) {
    ncclUniqueId id;
    ncclComm_t comm;
    MUST(ncclGetUniqueId(&id));
    MUST(ncclCommInitRank(&comm, 1, id, 0));
    stats_from_destroying(comm);
}

static void load_between_communicators(void) {
    struct job older = job_open();
    job_warm_up(&older);
    void *extension = dlopen(BUILD_DIR "/tests/unit/fixtures/libextension.so", RTLD_LAZY);
    REQUIRE(extension != NULL, "%s", dlerror());
    if (world.rank == 0)
        make_communicator_of_one();
    sum_in(extension, older.comm);
    older.delegated += world.rank == 0;
    job_warm_up(&older);

    struct job newer = job_open();
    sum_in(extension, newer.comm);
    newer.fast++;
    job_close(&newer);
    job_close(&older);
}

START_TEST(only_later_communicators_serve_it) {
    ck_assert(on_standin(2, -1, NULL, load_between_communicators));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, only_later_communicators_serve_it);
}
