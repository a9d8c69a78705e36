/* The displaced tuner. These tests stand in NCCL's place, and call each version of ours. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "include/nccl_tuner_abi.h"
#include "tests/support/suite.h"
#include "tools/support/gpu.h"
#include "tools/support/overhear.h"

#define FIXTURES BUILD_DIR "/tests/fixtures"

enum { ALGORITHMS = 7, PROTOCOLS = 3, RING = 1, BYTES = 4096, PIPELINED = 3, ID = 0xabc };

/* What NCCL would make of one collective. */
struct advice {
    bool is_ring;
    int channels;
    size_t chunk_bytes;
    const char *said;
};

static void logger(int level, unsigned long subsystems, const char *file, int line,
                   const char *format, ...) {
    (void)level, (void)subsystems, (void)file, (void)line, (void)format;
}

static void *entry(int version) {
    char symbol[32];
    snprintf(symbol, sizeof symbol, "ncclTunerPlugin_v%d", version);
    return dlsym(dlopen("libnccl-tuner-lamprey.so", RTLD_NOW), symbol);
}

static ncclResult_t ask(int version, void *context, struct advice *advice) {
    float table[ALGORITHMS * PROTOCOLS];
    for (int i = 0; i < ALGORITHMS * PROTOCOLS; i++)
        table[i] = 1;
    float **costs = (float **)table;
    int algorithm = -1;
    int protocol = -1;
    ncclResult_t result;
    if (version == 2) {
        const struct nccl_abi_tuner_v2 *tuner = entry(version);
        result = tuner->get_coll_info(context, NCCL_ABI_ALL_REDUCE, BYTES, 0, 1, PIPELINED,
                                      &algorithm, &protocol, &advice->channels);
    } else if (version == 3) {
        const struct nccl_abi_tuner_v3 *tuner = entry(version);
        result = tuner->get_coll_info(context, NCCL_ABI_ALL_REDUCE, BYTES, PIPELINED, costs,
                                      ALGORITHMS, PROTOCOLS, &advice->channels);
    } else {
        const struct nccl_abi_tuner_v4 *tuner = entry(version);
        result = tuner->get_coll_info(context, NCCL_ABI_ALL_REDUCE, BYTES, PIPELINED, costs,
                                      ALGORITHMS, PROTOCOLS, 1, &advice->channels);
    }
    advice->is_ring = table[RING * PROTOCOLS + NCCL_ABI_SIMPLE] == 0 ||
                      (algorithm == RING && protocol == NCCL_ABI_SIMPLE);
    return result;
}

/* The life of a communicator of 16 ranks on 2 nodes, under an NCCL that knows `version`. */
static struct advice live(int version) {
    const struct nccl_abi_tuner_v4 *old = entry(version);
    const struct nccl_abi_tuner_v6 *new = entry(version);
    struct advice advice = {0};
    void *context;
    overhear_begin();
    unsigned failures = version < 5 ? old->init(16, 2, logger, &context)
                                    : new->v5.init(&context, ID, 16, 2, logger, &advice, &advice);
    failures |= ask(version, context, &advice);
    if (version == 6)
        failures |= new->get_chunk_size(context, NCCL_ABI_ALL_REDUCE, BYTES, RING, NCCL_ABI_SIMPLE,
                                        2, &advice.chunk_bytes);
    failures |= old->finalize(context);
    advice.said = overhear_end();
    ck_assert_uint_eq(failures, 0);
    return advice;
}

static void name_fixture(const char *variable, int version) {
    char file[sizeof FIXTURES + 32];
    snprintf(file, sizeof file, FIXTURES "/libnccl-tuner-v%d.so", version);
    setenv(variable, file, 1);
}

START_TEST(each_nccl_reaches_each_tuner_that_it_could_load) {
    const int nccl = 2 + _i / 5;
    const int tuner = 2 + _i % 5;
    name_fixture("LAMPREY_NEXT_TUNER", tuner);
    const struct advice advice = live(nccl);
    char expected[200] = "no other tuner that this NCCL can use\n";
    if (tuner <= nccl)
        snprintf(expected, sizeof expected,
                 "fixture v%d: ranks=16 nodes=2 calls=1 bytes=4096 pipelined=3 nvls=%d "
                 "registered=%d chunks=%d id=%x\n",
                 tuner, tuner == 2, tuner >= 4, tuner == 6, tuner >= 5 ? ID : 0);
    ck_assert_msg(strstr(advice.said, expected) != NULL, "said: %s", advice.said);
    ck_assert_int_eq(advice.is_ring, tuner <= nccl);
    ck_assert_int_eq(advice.channels, tuner <= nccl ? 2 : 0);
    ck_assert_uint_eq(advice.chunk_bytes, tuner == 6 && nccl == 6 ? 64 << 10 : 0);
}
END_TEST

/* The net plugin, of version 3, is loaded. By its soname, so is a default tuner of version 4. */
static const struct search {
    const char *next_tuner;
    const char *net_plugin;
    bool has_default;
    bool is_tuned;
    const char *said;
} searches[] = {
    {NULL, NULL, false, false, ""},
    {NULL, "absent", false, false, ""},
    {NULL, "absent,v3,missing", false, true, "fixture v3"},
    {NULL, "libnccl-net-v3.so", false, true, "fixture v3"},
    {NULL, "v3", true, true, "fixture v4"},
    {"v5", "v3", true, true, "fixture v5"},
    {" libnccl-tuner-v5.so\r", NULL, true, true, "fixture v5"},
    {"None", "v3", true, false, ""},
    {"absent", "v3", true, true,
     "cannot load LAMPREY_NEXT_TUNER \"absent\": libnccl-tuner-absent.so"},
    {"lamprey", NULL, false, false, "ignoring LAMPREY_NEXT_TUNER \"lamprey\""},
};

START_TEST(the_tuner_is_found_in_nccls_order) {
    const struct search *row = &searches[_i];
    ck_assert_ptr_nonnull(dlopen(FIXTURES "/libnccl-net-v3.so", RTLD_NOW));
    ck_assert_ptr_nonnull(dlopen(FIXTURES "/libnccl-tuner-v5.so", RTLD_NOW));
    if (row->has_default)
        ck_assert_ptr_nonnull(dlopen(FIXTURES "/libnccl-tuner.so", RTLD_NOW));
    if (row->next_tuner != NULL)
        setenv("LAMPREY_NEXT_TUNER", row->next_tuner, 1);
    if (row->net_plugin != NULL)
        setenv("NCCL_NET_PLUGIN", row->net_plugin, 1);
    const struct advice advice = live(6);
    ck_assert_int_eq(advice.is_ring, row->is_tuned);
    ck_assert_msg(row->said[0] != '\0' ? strstr(advice.said, row->said) != NULL
                                       : advice.said[0] == '\0',
                  "said: %s", advice.said);
}
END_TEST

START_TEST(its_errors_are_reported_and_fail_no_call) {
    name_fixture("LAMPREY_NEXT_TUNER", 5);
    setenv("FIXTURE_TUNER_FAILS", _i == 0 ? "init" : "advice", 1);
    const struct advice advice = live(5);
    ck_assert_ptr_nonnull(strstr(advice.said, "ignoring an error from the tuner \"fixture\""));
    ck_assert_int_eq(strstr(advice.said, "fixture v5: ") != NULL, _i);
}
END_TEST

START_TEST(a_disabled_plugin_still_chains) {
    name_fixture("LAMPREY_NEXT_TUNER", 3);
    setenv("LAMPREY_DISABLE", "1", 1);
    ck_assert(live(_i).is_ring);
}
END_TEST

static void take_gpu(void) {
    struct lamprey_reason why;
    ck_assert_int_gt(gpu_start(&why), 0);
    gpu_use(0);
}

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, take_gpu, NULL);
    tcase_add_loop_test(tests, each_nccl_reaches_each_tuner_that_it_could_load, 0, 5 * 5);
    add_row_tests(tests, the_tuner_is_found_in_nccls_order, searches);
    tcase_add_loop_test(tests, its_errors_are_reported_and_fail_no_call, 0, 2);
    tcase_add_loop_test(tests, a_disabled_plugin_still_chains, 4, 6);
}
