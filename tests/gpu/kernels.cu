// What a program might run beside its all-reduces.
#include <stdint.h>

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
