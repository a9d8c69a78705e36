// The kernels by name. lamprey_ALGORITHM_TYPE takes the operation and the rank count from its
// arguments; lamprey_ALGORITHM_sum_TYPE_RANKS is specialised for what inference uses.
// Include ptx.cuh, or the tests' CPU version of it, first.
#pragma once

#include "kernels/barrier_one_shot.cuh"
#include "kernels/barrier_two_shot.cuh"
#include "kernels/lamport_one_shot.cuh"
#include "kernels/lamport_two_shot.cuh"

// The specialised kernels keep to 64 registers, to fit beside other work. The rest would spill.
#define LAMPREY_ENTRY(algorithm, suffix, Type, ranks)                                              \
    LAMPREY_KERNEL(lamprey_##algorithm##_##suffix, (ranks) != 0 ? 2 : 1) {                         \
        lamprey::algorithm<Type, ranks>(args);                                                     \
    }

#define LAMPREY_INTEGER_ALGORITHMS(suffix, ...)                                                    \
    LAMPREY_ENTRY(lamport_one_shot, suffix, __VA_ARGS__)                                           \
    LAMPREY_ENTRY(barrier_one_shot, suffix, __VA_ARGS__)                                           \
    LAMPREY_ENTRY(barrier_two_shot, suffix, __VA_ARGS__)

#define LAMPREY_ALL_ALGORITHMS(suffix, ...)                                                        \
    LAMPREY_ENTRY(lamport_two_shot, suffix, __VA_ARGS__)                                           \
    LAMPREY_INTEGER_ALGORITHMS(suffix, __VA_ARGS__)

#define LAMPREY_INTEGER(name, Type) LAMPREY_INTEGER_ALGORITHMS(name, Type, 0)
#define LAMPREY_FLOAT(name, Type) LAMPREY_ALL_ALGORITHMS(name, Type, 0)

#define LAMPREY_COMMON_FLOAT(name, Type)                                                           \
    LAMPREY_FLOAT(name, Type)                                                                      \
    LAMPREY_ALL_ALGORITHMS(sum_##name##_2, Type, 2)                                                \
    LAMPREY_ALL_ALGORITHMS(sum_##name##_4, Type, 4)                                                \
    LAMPREY_ALL_ALGORITHMS(sum_##name##_8, Type, 8)

LAMPREY_INTEGER(i8, lamprey::I8)
LAMPREY_INTEGER(u8, lamprey::U8)
LAMPREY_INTEGER(i32, lamprey::I32)
LAMPREY_INTEGER(u32, lamprey::U32)
LAMPREY_INTEGER(i64, lamprey::I64)
LAMPREY_INTEGER(u64, lamprey::U64)
LAMPREY_FLOAT(e4m3, lamprey::E4M3)
LAMPREY_FLOAT(e5m2, lamprey::E5M2)
LAMPREY_FLOAT(f64, lamprey::F64)
LAMPREY_COMMON_FLOAT(f16, lamprey::F16)
LAMPREY_COMMON_FLOAT(bf16, lamprey::BF16)
LAMPREY_COMMON_FLOAT(f32, lamprey::F32)
