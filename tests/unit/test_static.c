/* This program has the stand-in's NCCL linked into it. */
#include <string.h>

#include "tests/scenarios/job.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"
#include "tools/support/overhear.h"

static void sum_once(void) {
    overhear_begin();
    struct job job = job_open();
    const char *said = overhear_end();
    REQUIRE(strstr(said, "is not accelerated: NCCL is linked statically") != NULL, "said: %s",
            said);
    struct sample sample = job_sample(ncclFloat32, 100, SAMPLE_WHOLE);
    MUST(sample_all_reduce(&sample, job.comm, job.stream));
    job_finish(&job, &sample, 1);
    MUST(cu.StreamDestroy(job.stream));
    overhear_begin();
    MUST(ncclCommDestroy(job.comm));
    said = overhear_end();
    REQUIRE(strstr(said, "fast=0 ") != NULL && strstr(said, "linked statically") != NULL,
            "said: %s", said);
}

static void load_shared_nccl_too(void) {
    REQUIRE(dlopen("libnccl.so.2", RTLD_NOW | RTLD_GLOBAL) != NULL, "%s", dlerror());
}

START_TEST(the_sum_is_right_and_the_reason_given) {
    ck_assert(on_standin(2, -1, _i ? load_shared_nccl_too : NULL, sum_once));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, the_sum_is_right_and_the_reason_given, 0, 2);
}
