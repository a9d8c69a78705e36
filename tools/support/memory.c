#include "tools/support/memory.h"

#include "plugin/core/call.h"
#include "tools/support/require.h"

static CUmemAllocationProp on_this_device(void) {
    CUdevice device;
    MUST(cu.CtxGetDevice(&device));
    return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                 .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device}};
}

static size_t in_granules(size_t bytes) {
    const CUmemAllocationProp properties = on_this_device();
    size_t granule;
    MUST(cu.MemGetAllocationGranularity(&granule, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    return lamprey_divide_up(bytes, granule) * granule;
}

static void map_new(CUdeviceptr address, size_t bytes, bool replaces) {
    const CUmemAllocationProp properties = on_this_device();
    const CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle;
    /* Made while the old memory is still held, so that it cannot be the same. */
    MUST(cu.MemCreate(&handle, bytes, &properties, 0));
    if (replaces)
        MUST(cu.MemUnmap(address, bytes));
    MUST(cu.MemMap(address, bytes, 0, handle, 0));
    MUST(cu.MemSetAccess(address, bytes, &access, 1));
    MUST(cu.MemRelease(handle));
}

CUdeviceptr memory_allocate(enum memory_kind kind, size_t bytes) {
    CUdeviceptr address;
    if (kind == MEMORY_PLAIN) {
        MUST(cu.MemAlloc(&address, bytes));
    } else if (kind == MEMORY_MAPPED) {
        MUST(cu.MemAddressReserve(&address, in_granules(bytes), 0, 0, 0));
        map_new(address, in_granules(bytes), false);
    } else if (kind == MEMORY_POOLED) {
        MUST(cu.MemAllocAsync(&address, bytes, CU_STREAM_LEGACY));
    } else {
        void *host;
        MUST(cu.MemHostAlloc(&host, bytes, CU_MEMHOSTALLOC_DEVICEMAP));
        address = (uintptr_t)host;
    }
    return address;
}

void memory_free(enum memory_kind kind, CUdeviceptr address, size_t bytes) {
    if (kind == MEMORY_PLAIN) {
        MUST(cu.MemFree(address));
    } else if (kind == MEMORY_MAPPED) {
        MUST(cu.MemUnmap(address, in_granules(bytes)));
        MUST(cu.MemAddressFree(address, in_granules(bytes)));
    } else if (kind == MEMORY_POOLED) {
        MUST(cu.MemFreeAsync(address, CU_STREAM_LEGACY));
    } else {
        MUST(cu.MemFreeHost((void *)(uintptr_t)address));
    }
}

void memory_remap(CUdeviceptr address, size_t bytes) {
    map_new(address, in_granules(bytes), true);
}
