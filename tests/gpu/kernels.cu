// What a program might run beside its all-reduces.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <type_traits>

#include "tests/gpu/soak.h"

static __device__ uint32_t scramble(uint32_t word) {
    word = (word ^ word >> 16) * 0x45d9f3bU;
    word = (word ^ word >> 16) * 0x45d9f3bU;
    return word ^ word >> 16;
}

static __device__ void spin(uint32_t nanoseconds) {
    const auto now = [] {
        uint64_t time;
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time)::"memory");
        return time;
    };
    for (const uint64_t start = now(); now() - start < nanoseconds;)
        continue;
}

// With `admits`, a dependent kernel may start long before the copy is made.
extern "C" __global__ void late_copy(uint32_t *to, const uint32_t *from, uint32_t words,
                                     uint32_t nanoseconds, uint32_t admits) {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    if (admits != 0)
        asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
    spin(nanoseconds);
    for (uint32_t index = threadIdx.x; index < words; index += blockDim.x)
        to[index] = from[index];
}

// Each block stays until the host lets it go. Neither word publishes other data.
extern "C" __global__ void linger(volatile uint32_t *started, const volatile uint32_t *released) {
    started[blockIdx.x] = 1;
    while (*released == 0)
        spin(1000);
}

// Whole numbers, whose sum over eight ranks is exact in the type.
static __device__ int value_of(const soak_buffer &buffer, uint32_t round, uint32_t rank,
                               uint32_t index) {
    const uint32_t choices = buffer.type == SOAK_E4M3 ? 3 : 31;
    return int(scramble((buffer.seed + round) * 8 + rank + index * 0x9e3779b9U) % choices) -
           int(choices / 2);
}

template <typename Body>
static __device__ void with_elements(const soak_buffer &buffer, Body body) {
    switch (buffer.type) {
    case SOAK_F32:
        return body(static_cast<float *>(buffer.data));
    case SOAK_F16:
        return body(static_cast<__half *>(buffer.data));
    case SOAK_BF16:
        return body(static_cast<__nv_bfloat16 *>(buffer.data));
    case SOAK_F64:
        return body(static_cast<double *>(buffer.data));
    case SOAK_I8:
        return body(static_cast<int8_t *>(buffer.data));
    case SOAK_I32:
        return body(static_cast<int32_t *>(buffer.data));
    case SOAK_I64:
        return body(static_cast<int64_t *>(buffer.data));
    default:
        return body(static_cast<__nv_fp8_e4m3 *>(buffer.data));
    }
}

// Between two calls: checks the result of one, writes the input of the next, and may dawdle.
extern "C" __global__ void soak_step(const soak_step_args step) {
    const uint32_t round = step.tally->round;
    const uint32_t first = blockIdx.x * blockDim.x + threadIdx.x;
    const uint32_t stride = gridDim.x * blockDim.x;
    with_elements(step.result, [&](auto *elements) {
        for (uint32_t index = first; index < step.result.count; index += stride) {
            int sum = 0;
            for (uint32_t rank = 0; rank < step.ranks; rank++)
                sum += value_of(step.result, round, rank, index);
            // The counts pair with the host's copy after the stream has drained.
            if (float(elements[index]) != float(sum))
                atomicAdd(&step.tally->wrong, 1ULL);
        }
    });
    with_elements(step.input, [&](auto *elements) {
        using Element = std::remove_pointer_t<decltype(elements)>;
        for (uint32_t index = first; index < step.input.count; index += stride)
            elements[index] = Element(float(value_of(step.input, round, step.rank, index)));
    });
    if (first != 0)
        return;
    if (step.result.count != 0)
        atomicAdd(&step.tally->checked, 1ULL);
    const uint32_t luck = scramble(scramble(step.input.seed + round) + step.rank);
    if (luck % step.calls_per_delay == 0)
        spin(scramble(luck) % SOAK_LONGEST_DELAY_NS);
}

extern "C" __global__ void soak_next_round(soak_tally *tally) {
    tally->round += 0x10001;
}
