// How kernels are named. lamprey_ALGORITHM_TYPE takes the operation and the rank count from its
// arguments; lamprey_ALGORITHM_sum_TYPE_RANKS is specialised for what inference uses.
#pragma once

// The specialised kernels keep to 64 registers, to fit beside other work. The rest would spill.
#define LAMPREY_ENTRY(algorithm, suffix, Type, ranks)                                              \
    LAMPREY_KERNEL(lamprey_##algorithm##_##suffix, (ranks) != 0 ? 2 : 1) {                         \
        lamprey::algorithm<Type, ranks>(args);                                                     \
    }

#define LAMPREY_FLOAT_ENTRIES(algorithm)                                                           \
    LAMPREY_ENTRY(algorithm, e4m3, lamprey::E4M3, 0)                                               \
    LAMPREY_ENTRY(algorithm, e5m2, lamprey::E5M2, 0)                                               \
    LAMPREY_ENTRY(algorithm, f64, lamprey::F64, 0)                                                 \
    LAMPREY_COMMON_FLOAT_ENTRIES(algorithm, f16, lamprey::F16)                                     \
    LAMPREY_COMMON_FLOAT_ENTRIES(algorithm, bf16, lamprey::BF16)                                   \
    LAMPREY_COMMON_FLOAT_ENTRIES(algorithm, f32, lamprey::F32)

#define LAMPREY_COMMON_FLOAT_ENTRIES(algorithm, name, Type)                                        \
    LAMPREY_ENTRY(algorithm, name, Type, 0)                                                        \
    LAMPREY_ENTRY(algorithm, sum_##name##_2, Type, 2)                                              \
    LAMPREY_ENTRY(algorithm, sum_##name##_4, Type, 4)                                              \
    LAMPREY_ENTRY(algorithm, sum_##name##_8, Type, 8)

#define LAMPREY_ALL_ENTRIES(algorithm)                                                             \
    LAMPREY_ENTRY(algorithm, i8, lamprey::I8, 0)                                                   \
    LAMPREY_ENTRY(algorithm, u8, lamprey::U8, 0)                                                   \
    LAMPREY_ENTRY(algorithm, i32, lamprey::I32, 0)                                                 \
    LAMPREY_ENTRY(algorithm, u32, lamprey::U32, 0)                                                 \
    LAMPREY_ENTRY(algorithm, i64, lamprey::I64, 0)                                                 \
    LAMPREY_ENTRY(algorithm, u64, lamprey::U64, 0)                                                 \
    LAMPREY_FLOAT_ENTRIES(algorithm)
