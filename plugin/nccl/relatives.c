#include "plugin/nccl/relatives.h"

#include "plugin/nccl/registry.h"

static bool is_common_address(const uintptr_t *left, const uintptr_t *right, size_t index) {
    const uintptr_t word = left[index];
    return word == right[index] && word % sizeof(uint32_t) == 0 && word >> 16 != 0 &&
           word >> 56 == 0;
}

static bool is_pinned_host_memory(CUcontext context, uintptr_t address) {
    struct lamprey_visit visit;
    CUmemorytype type;
    if (lamprey_visit_begin(context, &visit) != CUDA_SUCCESS)
        return false;
    const CUresult result =
        lamprey_cu.PointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
    lamprey_visit_end(&visit);
    return result == CUDA_SUCCESS && type == CU_MEMORYTYPE_HOST;
}

/*
 * No function tells, and the configuration that decides may have been given before we were loaded.
 * But NCCL keeps three pointers side by side: to the flag, to its copy in pinned memory and to its
 * count of users. This looks for such a run that both have, and follows none of them.
 */
bool lamprey_shares_abort_flag(const struct lamprey_comm *comm, ncclComm_t other) {
    const uintptr_t *left = (const uintptr_t *)comm->handle;
    const uintptr_t *right = (const uintptr_t *)other;
    const size_t words = lamprey_registry_known_bytes(comm) / sizeof *left;
    for (size_t i = 0; i + 2 < words; i++)
        if (is_common_address(left, right, i) && is_common_address(left, right, i + 1) &&
            is_common_address(left, right, i + 2) &&
            is_pinned_host_memory(comm->team->context, left[i + 1]))
            return true;
    return false;
}
