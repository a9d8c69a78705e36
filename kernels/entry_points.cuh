// The kernels by name: lamprey_ALGORITHM_OP_TYPE_RANKS, where RANKS is 2, 4, 8 or "any".
// Include ptx.cuh, or the tests' CPU version of it, first.
#pragma once

#include "kernels/barrier_one_shot.cuh"
#include "kernels/barrier_two_shot.cuh"
#include "kernels/lamport_one_shot.cuh"

#define LAMPREY_ENTRY(algorithm, threads, suffix, ...)                                             \
    LAMPREY_KERNEL(lamprey_##algorithm##_##suffix, threads) {                                      \
        lamprey::algorithm<__VA_ARGS__>(args);                                                     \
    }

#define LAMPREY_ALL_ALGORITHMS(suffix, ...)                                                        \
    LAMPREY_ENTRY(lamport_one_shot, LAMPREY_LAMPORT_THREADS, suffix, __VA_ARGS__)                  \
    LAMPREY_ENTRY(barrier_one_shot, LAMPREY_BARRIER_THREADS, suffix, __VA_ARGS__)                  \
    LAMPREY_ENTRY(barrier_two_shot, LAMPREY_BARRIER_THREADS, suffix, __VA_ARGS__)

#define LAMPREY_ALL_RANK_COUNTS(name, Type, Op)                                                    \
    LAMPREY_ALL_ALGORITHMS(name##_2, Type, Op, 2)                                                  \
    LAMPREY_ALL_ALGORITHMS(name##_4, Type, Op, 4)                                                  \
    LAMPREY_ALL_ALGORITHMS(name##_8, Type, Op, 8)                                                  \
    LAMPREY_ALL_ALGORITHMS(name##_any, Type, Op, 0)

LAMPREY_ALL_RANK_COUNTS(sum_f32, lamprey::F32, lamprey::Sum)
LAMPREY_ALL_RANK_COUNTS(sum_f16, lamprey::F16, lamprey::Sum)
LAMPREY_ALL_RANK_COUNTS(sum_bf16, lamprey::BF16, lamprey::Sum)
