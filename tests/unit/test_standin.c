/* The stand-in must punish what one real GPU forgives, or the tests on it prove little. */
#include <math.h>
#include <stdlib.h>

#include "kernels/args.h"
#include "plugin/core/kernels.h"
#include "tests/support/on_standin.h"
#include "tests/support/suite.h"
#include "tools/support/gpu.h"
#include "tools/support/numbers.h"
#include "tools/support/require.h"

enum { BYTES = 64 << 10 };

static struct lamprey_reason why;

static CUmemLocation device(int ordinal) {
    return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = ordinal};
}

static CUresult grant(CUdeviceptr address, int ordinal) {
    const CUmemAccessDesc access = {device(ordinal), CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return cu.MemSetAccess(address, BYTES, &access, 1);
}

static CUdeviceptr map_on(int ordinal) {
    const CUmemAllocationProp properties = {.requestedHandleTypes =
                                                CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                            .location = device(ordinal)};
    CUmemGenericAllocationHandle handle;
    CUdeviceptr address;
    MUST(cu.MemCreate(&handle, BYTES, &properties, 0));
    MUST(cu.MemAddressReserve(&address, BYTES, 0, 0, 0));
    MUST(cu.MemMap(address, BYTES, 0, handle, 0));
    MUST(grant(address, ordinal));
    return address;
}

/* Loads on device 0 a kernel that pushes to `peer`, and launches it from `launcher`'s context. */
static CUresult push_to(CUdeviceptr peer, int launcher) {
    const struct lamprey_limits limits = {{[LAMPREY_LAMPORT_ONE_SHOT] = 16}};
    struct lamprey_plan plan;
    struct lamprey_kernels kernels;
    lamprey_plan_make(2, (struct lamprey_hardware){9, 1}, &limits, &plan);
    ck_assert(lamprey_kernels_load(&plan, &kernels, &why));

    /* Zeroed slots look like packs that have arrived, so the kernel waits for nobody. */
    const CUdeviceptr own = map_on(0);
    MUST(cu.MemsetD8Async(own, 0, BYTES, NULL));
    struct lamprey_kernel_args args = {.input = own + BYTES - 16,
                                       .output = own + BYTES - 16,
                                       .own_region = own + 16,
                                       .to_counter = 16,
                                       .bytes = 16,
                                       .bank_bytes =
                                           2 * plan.regions[LAMPREY_LAMPORT_ONE_SHOT].slot_bytes,
                                       .ranks = 2,
                                       .peer_regions = {peer}};
    gpu_use(launcher);
    const struct lamprey_launch launch = {.algorithm = LAMPREY_LAMPORT_ONE_SHOT,
                                          .grid = {1, LAMPREY_LAMPORT_THREADS}};
    LAMPREY_TRY(lamprey_kernels_launch(&kernels, &launch, LAMPREY_F32, &args));
    return cu.StreamSynchronize(NULL);
}

static void start(void) {
    ck_assert_int_gt(gpu_start(&why), 1);
    gpu_use(0);
}

START_TEST(a_granted_access_passes) {
    const CUdeviceptr peer = map_on(1);
    MUST(grant(peer, 0));
    ck_assert_int_eq(push_to(peer, 0), CUDA_SUCCESS);
    ck_assert_int_eq(count_violations(), 0);
}
END_TEST

START_TEST(an_ungranted_access_fails) {
    ck_assert_int_eq(push_to(map_on(1), 0), CUDA_ERROR_ILLEGAL_ADDRESS);
    ck_assert_int_eq(count_violations(), 1);
}
END_TEST

START_TEST(a_grant_needs_a_link) {
    setenv("STANDIN_LINKS", "none", 1);
    ck_assert_int_eq(grant(map_on(1), 0), CUDA_ERROR_INVALID_DEVICE);
}
END_TEST

START_TEST(a_launch_in_the_wrong_context_fails) {
    ck_assert_int_eq(push_to(map_on(0), 1), CUDA_ERROR_INVALID_CONTEXT);
    ck_assert_int_eq(count_violations(), 1);
}
END_TEST

START_TEST(streams_and_events_belong_to_their_context) {
    CUevent event;
    CUstream stream = gpu_new_stream();
    MUST(cu.EventCreate(&event, 0));
    gpu_use(1);
    ck_assert_int_eq(cu.StreamQuery(stream), CUDA_ERROR_INVALID_CONTEXT);
    ck_assert_int_eq(cu.EventRecord(event, NULL), CUDA_ERROR_INVALID_CONTEXT);
    ck_assert_int_eq(count_violations(), 2);
}
END_TEST

static const struct rounding {
    ncclDataType_t type;
    double value;
    uint64_t bits;
} roundings[] = {
    {ncclFloat16, 1, 0x3c00},          {ncclFloat16, 2049, 0x6800},
    {ncclFloat16, 2051, 0x6802},       {ncclFloat16, 65519, 0x7bff},
    {ncclFloat16, 65520, 0x7c00},      {ncclFloat16, -0x1p-24F, 0x8001},
    {ncclBfloat16, -0.0F, 0x8000},     {ncclBfloat16, 257, 0x4380},
    {ncclBfloat16, 0x1p-133F, 0x0001}, {ncclBfloat16, -INFINITY, 0xff80},
    {ncclFloat8e4m3, 17, 0x58},        {ncclFloat8e4m3, 0x1p-9, 0x01},
    {ncclFloat8e4m3, -1000, 0xfe},     {ncclFloat8e5m2, 11, 0x4a},
    {ncclFloat8e5m2, 1e6, 0x7b},       {ncclFloat8e5m2, INFINITY, 0x7c},
};

START_TEST(the_reference_rounds_to_nearest_even) {
    const struct rounding *row = &roundings[_i];
    ck_assert_uint_eq(number_encode(row->type, row->value), row->bits);
    ck_assert_uint_eq(number_encode(row->type, number_decode(row->type, row->bits)), row->bits);
}
END_TEST

/* Worked out by hand from docs/arithmetic.md. */
static const struct reduction {
    ncclDataType_t type;
    ncclRedOp_t op;
    uint64_t by_rank[3];
    uint64_t result;
} reductions[] = {
    {ncclInt8, ncclAvg, {0xfb, 0xfe, 0}, 0xfe},
    {ncclInt8, ncclAvg, {100, 100, 0}, 0xee},
    {ncclUint8, ncclAvg, {100, 100, 0}, 66},
    {ncclInt32, ncclMin, {1, 0x80000000, 2}, 0x80000000},
    {ncclUint32, ncclMin, {1, 0x80000000, 2}, 1},
    {ncclUint64, ncclProd, {UINT64_MAX, 2, 3}, UINT64_MAX - 5},
    {ncclFloat16, ncclAvg, {0x7bff, 0x7bff, 0x7bff}, 0x7bff},
    {ncclBfloat16, ncclAvg, {0x7f7f, 0x7f7f, 0x7f7f}, 0x7f7f},
    {ncclFloat32, ncclAvg, {1, 1, 1}, 1},
    {ncclFloat16, ncclMax, {0x7fff, 0xbc00, 0x7c01}, 0xbc00},
    {ncclFloat16, ncclMin, {0, 0x8000, 0}, 0x8000},
    {ncclFloat16, ncclSum, {0x6800, 0x3c00, 0x3c00}, 0x6801},
};

START_TEST(the_reference_reduces_as_documented) {
    const struct reduction *row = &reductions[_i];
    ck_assert_uint_eq(number_reduce(row->type, row->op, row->by_rank, 3), row->result);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, start, NULL);
    tcase_add_test(tests, a_granted_access_passes);
    tcase_add_test(tests, an_ungranted_access_fails);
    tcase_add_test(tests, a_grant_needs_a_link);
    tcase_add_test(tests, a_launch_in_the_wrong_context_fails);
    tcase_add_test(tests, streams_and_events_belong_to_their_context);
    add_row_tests(tests, the_reference_rounds_to_nearest_even, roundings);
    add_row_tests(tests, the_reference_reduces_as_documented, reductions);
}
