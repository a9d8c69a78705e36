/* Set-up on machines that one GPU cannot be: with other links, hidden devices and faults. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/scenarios/job.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"
#include "tools/support/overhear.h"

enum voice { LOUD, QUIET /* the verdict is in NCCL's log, and nothing is on stderr */ };

static const struct machine {
    size_t ranks;
    const char *everywhere; /* NAME=VALUE ..., where a value of # stands for the rank */
    const char *on_rank_one;
    const char *verdict;
    enum voice voice;
} machines[] = {
    {8, "", "", "is accelerated over NVLink, up to 1048576 bytes", QUIET},
    {4, "STANDIN_VISIBLE=#", "", "is accelerated over NVLink", QUIET},
    {3, "STANDIN_GPUS=1 STANDIN_LINKS=none", "", "is accelerated on one GPU", QUIET},
    {4, "STANDIN_GPUS=2", "", "is accelerated over NVLink", QUIET},
    {2, "STANDIN_ARCH=80", "", "is accelerated", QUIET},
    {4, "", "STANDIN_ARCH=100", "is accelerated", QUIET},
    {2, "STANDIN_LINKS=pairs", "", "is accelerated over NVLink", QUIET},
    {4, "STANDIN_LINKS=pairs", "", "set LAMPREY_PCIE=1", LOUD},
    {4, "STANDIN_LINKS=pairs LAMPREY_PCIE=1", "", "is accelerated over PCIe, up to 32768", QUIET},
    {2, "STANDIN_LINKS=pcie", "", "set LAMPREY_PCIE=1", LOUD},
    {2, "STANDIN_LINKS=pcie LAMPREY_PCIE=1 STANDIN_VISIBLE=#", "", "is accelerated over PCIe",
     QUIET},
    {2, "STANDIN_LINKS=pcie", "LAMPREY_PCIE=1", "LAMPREY_PCIE differs between ranks", LOUD},
    {3, "", "STANDIN_FAULT=no-nvml", "set LAMPREY_PCIE=1", LOUD},
    {2, "STANDIN_LINKS=none LAMPREY_PCIE=1", "", "the GPUs have no peer access", LOUD},
    {2, "STANDIN_LINKS=none STANDIN_VISIBLE=#", "", "the GPUs have no peer access", LOUD},
    {2, "STANDIN_LINKS=none STANDIN_VISIBLE=# STANDIN_FAULT=no-nvml LAMPREY_PCIE=1", "",
     "mapping a peer's GPU memory failed", LOUD},

    {3, "LAMPREY_SETUP_TIMEOUT=3s", "STANDIN_FAULT=drop-writes", "the probe timed out", LOUD},
    {3, "", "STANDIN_FAULT=flip-bit", "peer access corrupts data", LOUD},
    {4, "", "STANDIN_FAULT=fail:cuMemCreate",
     "allocating shared GPU memory failed with CUDA_ERROR_OUT_OF_MEMORY", LOUD},
    {4, "", "STANDIN_FAULT=fail:cuMemMap", "allocating shared GPU memory failed", LOUD},
    {4, "", "STANDIN_FAULT=fail:cuMemSetAccess", "allocating shared GPU memory failed", LOUD},
    {4, "", "STANDIN_FAULT=fail:cuMemsetD8Async", "allocating shared GPU memory failed", LOUD},
    {4, "", "STANDIN_FAULT=fail:cuMemExportToShareableHandle", "allocating shared", LOUD},
    {4, "", "STANDIN_FAULT=fail:cuMemImportFromShareableHandle", "mapping a peer's", LOUD},
    {4, "", "STANDIN_FAULT=fail:cuMemHostRegister", "pinned memory failed", LOUD},
    {4, "", "STANDIN_FAULT=fail:cuDeviceGetUuid", "querying the GPU failed", LOUD},
    {4, "", "STANDIN_FAULT=fail:cuKernelGetFunction", "loading the kernels (built for sm_", LOUD},
    {4, "", "STANDIN_FAULT=fail:cuLaunchKernelEx", "launching the probe failed", LOUD},
    {3, "", "STANDIN_FAULT=stall:cuDeviceGetUuid", "is accelerated", QUIET},
    {3, "", "STANDIN_FAULT=stall:cuDeviceCanAccessPeer", "is accelerated", QUIET},
    {3, "", "STANDIN_FAULT=stall:cuLaunchKernelEx", "is accelerated", QUIET},
    {3, "", "STANDIN_FAULT=stall:cuMemCreate", "is accelerated", QUIET},
    {3, "", "STANDIN_FAULT=stall:cuMemImportFromShareableHandle", "is accelerated", QUIET},

    {2, "", "LAMPREY_ALGO=barrier-one-shot", "LAMPREY_ALGO differs between ranks", LOUD},
    {2, "", "LAMPREY_CHECK=1", "LAMPREY_CHECK differs between ranks", LOUD},
    {2, "", "LAMPREY_DETERMINISTIC=1", "LAMPREY_DETERMINISTIC differs between ranks", LOUD},
    {2, "LAMPREY_DETERMINISTIC=1 LAMPREY_MAX_BYTES=15", "", "a limit of 16 bytes or more", LOUD},
    {2, "", "NCCL_ALGO=Tree", "NCCL_ALGO pins", LOUD},
    {2, "NCCL_COMM_ID=localhost:1", "", "set LAMPREY_JOB", LOUD},
    {2, "NCCL_COMM_ID=localhost:1 LAMPREY_JOB=a", "", "is accelerated", QUIET},
    {2, "NCCL_COMM_ID=localhost:1 LAMPREY_JOB=a LAMPREY_SETUP_TIMEOUT=300ms", "LAMPREY_JOB=b",
     "not every rank came", LOUD},
    {2, "LAMPREY_MAX_BYTES=4G LAMPREY_MAX_BYTE=1", "", "is accelerated", QUIET},
    {9, "STANDIN_GPUS=9", "", "it has more than 8 ranks", LOUD},
    {1, "", "", "is not accelerated: it has a single rank", QUIET},
    {2, "NCCL_HOSTID=#", "", "is not accelerated: it spans several nodes", QUIET},
    {2, "LAMPREY_DISABLE=1", "", "is not accelerated: LAMPREY_DISABLE is set", QUIET},
    {2, "LAMPREY_MAX_BYTES=0", "", "is not accelerated: LAMPREY_MAX_BYTES is 0", QUIET},
};

static const struct machine *machine;

static void assign(const char *assignments) {
    char rank[8];
    char copy[256];
    char *rest = copy;
    snprintf(rank, sizeof rank, "%d", world.rank);
    snprintf(copy, sizeof copy, "%s", assignments);
    while (rest != NULL && rest[0] != '\0') {
        const char *name = strsep(&rest, "=");
        const char *value = strsep(&rest, " ");
        setenv(name, strcmp(value, "#") == 0 ? rank : value, 1);
    }
}

static void prepare_machine(void) {
    assign("LAMPREY_STATS=1 NCCL_DEBUG=INFO");
    assign(machine->everywhere);
    if (world.rank == 1)
        assign(machine->on_rank_one);
}

static int occurrences(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)) != NULL; text++)
        count++;
    return count;
}

static void check_verdict(void) {
    overhear_begin();
    struct job job = job_adopt(world_new_comm(true));
    const char *said = overhear_end();
    REQUIRE(occurrences(said, "NCCL INFO lamprey ") == 1 &&
                occurrences(said, "lamprey: communicator") == (machine->voice == LOUD) &&
                occurrences(said, machine->verdict) == 1 + (machine->voice == LOUD),
            "rank %d was told: %s", world.rank, said);
    job_check_whole_sum(job.comm, 1001);
    *(strstr(machine->verdict, "is accelerated") != NULL ? &job.fast : &job.delegated) += 1;
    job_close(&job);
}

START_TEST(all_ranks_reach_the_verdict_and_the_right_sum) {
    machine = &machines[_i];
    ck_assert_msg(on_standin((int)machine->ranks, -1, prepare_machine, check_verdict), "%s; %s",
                  machine->everywhere, machine->on_rank_one);
}
END_TEST

static const char *const deaths[] = {
    "STANDIN_FAULT=die:cuDeviceGetUuid", "STANDIN_FAULT=die:cuDeviceCanAccessPeer",
    "STANDIN_FAULT=die:cuMemCreate", "STANDIN_FAULT=die:cuMemImportFromShareableHandle",
    "STANDIN_FAULT=die:cuLaunchKernelEx"};

static void survive(void) {
    const struct stats stats = stats_from_destroying(world_new_comm(true));
    REQUIRE(stats.max_bytes == 0, "%s", stats.line);
}

START_TEST(a_death_in_set_up_leaves_the_others_off) {
    machine = &(struct machine){3, "LAMPREY_SETUP_TIMEOUT=2s", deaths[_i], NULL, LOUD};
    ck_assert(on_standin(3, 1, prepare_machine, survive));
}
END_TEST

static void make_two_communicators(void) {
    overhear_begin();
    for (int life = 0; life < 2; life++) {
        ncclComm_t comm = world_new_comm(true);
        job_check_whole_sum(comm, 10);
        MUST(ncclCommDestroy(comm));
    }
    const char *said = overhear_end();
    const int lines = world.rank == 1 && machine->voice == QUIET ? 0 : 1;
    REQUIRE(occurrences(said, "lamprey: communicator") == lines &&
                (lines == 0 || strstr(said, machine->verdict) != NULL),
            "rank %d was told: %s", world.rank, said);
}

/* Here the voice is about rank 1 alone. */
static const struct machine repeated[] = {
    {2, "STANDIN_LINKS=pcie", "", "set LAMPREY_PCIE=1", LOUD},
    {2, "STANDIN_NCCL_VERSION=22707", "", "NCCL is older than 2.28.3", LOUD},
    {3, "LAMPREY_SETUP_TIMEOUT=300ms", "LAMPREY_DISABLE=1", "not every rank came", QUIET},
};

START_TEST(stderr_gets_each_reason_once) {
    machine = &repeated[_i];
    ck_assert(on_standin((int)machine->ranks, -1, prepare_machine, make_two_communicators));
}
END_TEST

static void check_kernels_by_size(void) {
    static const struct {
        size_t bytes;
        ncclDataType_t type;
        const char *kernel;
    } routes[] = {{8 << 10, ncclFloat32, "lamport_one_shot_sum_f32_4"},
                  {400 << 10, ncclFloat32, "lamport_two_shot_sum_f32_4"},
                  {8 << 10, ncclInt32, "lamport_one_shot_i32"},
                  {300 << 10, ncclInt32, "barrier_one_shot_i32"},
                  {400 << 10, ncclInt32, "barrier_two_shot_i32"}};
    struct job job = job_open();
    for (size_t i = 0; i < LENGTH(routes); i++) {
        const int before = count_launches(routes[i].kernel);
        struct sample sample = job_sample(routes[i].type, routes[i].bytes / 4, SAMPLE_WHOLE);
        job_all_reduce(&job, &sample, job.stream);
        job_finish(&job, &sample, 1);
        REQUIRE(count_launches(routes[i].kernel) == before + 1, "no %s", routes[i].kernel);
    }
    job_close(&job);
}

START_TEST(the_size_chooses_the_kernel) {
    ck_assert(on_standin(4, -1, NULL, check_kernels_by_size));
}
END_TEST

void add_tests(TCase *tests) {
    add_row_tests(tests, all_ranks_reach_the_verdict_and_the_right_sum, machines);
    add_row_tests(tests, a_death_in_set_up_leaves_the_others_off, deaths);
    add_row_tests(tests, stderr_gets_each_reason_once, repeated);
    tcase_add_test(tests, the_size_chooses_the_kernel);
}
