#include "plugin/core/call.h"

const struct lamprey_type_traits lamprey_types[LAMPREY_TYPES] = {
    [LAMPREY_I8] = {.name = "i8", .bytes = 1, .is_integer = true},
    [LAMPREY_U8] = {.name = "u8", .bytes = 1, .is_integer = true},
    [LAMPREY_I32] = {.name = "i32", .bytes = 4, .is_integer = true},
    [LAMPREY_U32] = {.name = "u32", .bytes = 4, .is_integer = true},
    [LAMPREY_I64] = {.name = "i64", .bytes = 8, .is_integer = true},
    [LAMPREY_U64] = {.name = "u64", .bytes = 8, .is_integer = true},
    [LAMPREY_E4M3] = {.name = "e4m3", .bytes = 1},
    [LAMPREY_E5M2] = {.name = "e5m2", .bytes = 1},
    [LAMPREY_F16] = {.name = "f16", .bytes = 2, .has_sum_kernels = true},
    [LAMPREY_BF16] = {.name = "bf16", .bytes = 2, .has_sum_kernels = true},
    [LAMPREY_F32] = {.name = "f32", .bytes = 4, .has_sum_kernels = true},
    [LAMPREY_F64] = {.name = "f64", .bytes = 8},
};

const char *const lamprey_op_names[LAMPREY_OPS + 1] = {
    [LAMPREY_SUM] = "sum",         [LAMPREY_PRODUCT] = "product", [LAMPREY_MINIMUM] = "minimum",
    [LAMPREY_MAXIMUM] = "maximum", [LAMPREY_AVERAGE] = "average", [LAMPREY_OPS] = "custom op"};

const struct lamprey_algorithm_traits lamprey_algorithms[LAMPREY_ALL_ALGORITHMS] = {
    [LAMPREY_LAMPORT_ONE_SHOT] = {"lamport-one-shot", "lamport_one_shot", LAMPREY_LAMPORT_THREADS,
                                  LAMPREY_LAMPORT_ONE_SHOT_BANKS, .is_lamport = true},
    [LAMPREY_LAMPORT_TWO_SHOT] = {"lamport-two-shot", "lamport_two_shot", LAMPREY_LAMPORT_THREADS,
                                  LAMPREY_BANKS + 1, .is_lamport = true, .is_two_shot = true},
    [LAMPREY_BARRIER_ONE_SHOT] = {"barrier-one-shot", "barrier_one_shot", LAMPREY_BARRIER_THREADS,
                                  LAMPREY_BANKS, .is_two_shot = false},
    [LAMPREY_BARRIER_TWO_SHOT] = {"barrier-two-shot", "barrier_two_shot", LAMPREY_BARRIER_THREADS,
                                  LAMPREY_BANKS, .is_two_shot = true},
    [LAMPREY_ZERO_COPY_ONE_SHOT] = {"zero-copy-one-shot", "zero_copy_one_shot",
                                    LAMPREY_BARRIER_THREADS, 0, .is_two_shot = false},
    [LAMPREY_ZERO_COPY_TWO_SHOT] = {"zero-copy-two-shot", "zero_copy_two_shot",
                                    LAMPREY_BARRIER_THREADS, 0, .is_two_shot = true},
};

const enum lamprey_type lamprey_types_by_number[LAMPREY_TYPES] = {
    LAMPREY_I8,  LAMPREY_U8,  LAMPREY_I32, LAMPREY_U32,  LAMPREY_I64,  LAMPREY_U64,
    LAMPREY_F16, LAMPREY_F32, LAMPREY_F64, LAMPREY_BF16, LAMPREY_E4M3, LAMPREY_E5M2};

const enum lamprey_op lamprey_ops_by_number[LAMPREY_OPS] = {
    LAMPREY_SUM, LAMPREY_PRODUCT, LAMPREY_MAXIMUM, LAMPREY_MINIMUM, LAMPREY_AVERAGE};
