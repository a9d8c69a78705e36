#include "plugin/core/pinned.h"

#include <sys/mman.h>

void *lamprey_pinned_map(size_t bytes) {
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    /* Or an older Linux would give us a copy after a fork, and leave the GPU the original. */
    madvise(pages, bytes, MADV_WIPEONFORK);
    return pages;
}

CUresult lamprey_pinned_register(void *pages, size_t bytes, CUdeviceptr *on_gpu) {
    if (pages == NULL)
        return CUDA_ERROR_OUT_OF_MEMORY;
    LAMPREY_TRY(lamprey_cu.MemHostRegister(pages, bytes, CU_MEMHOSTREGISTER_DEVICEMAP));
    const CUresult result = lamprey_cu.MemHostGetDevicePointer(on_gpu, pages, 0);
    if (result != CUDA_SUCCESS)
        lamprey_cu.MemHostUnregister(pages);
    return result;
}
