#include "plugin/core/scratch.h"

#include <inttypes.h>
#include <unistd.h>

#define HANDLE_TYPE CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR

static CUmemLocation location_of(CUdevice device) {
    return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device};
}

static CUmemAllocationProp properties_of(CUdevice device) {
    return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .requestedHandleTypes = HANDLE_TYPE,
                                 .location = location_of(device)};
}

/* Its accesses pair with each other, and publish nothing else. */
static _Atomic uint64_t process_bytes;

CUresult lamprey_scratch_size(CUdevice device, const struct lamprey_plan *plan, size_t *bytes) {
    const CUmemAllocationProp properties = properties_of(device);
    size_t granule;
    LAMPREY_TRY(lamprey_cu.MemGetAllocationGranularity(&granule, &properties,
                                                       CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
    *bytes = lamprey_divide_up(plan->scratch_bytes, granule) * granule;
    return CUDA_SUCCESS;
}

bool lamprey_scratch_reserve(struct lamprey_scratch *scratch, const struct lamprey_plan *plan,
                             uint64_t cap, struct lamprey_reason *why) {
    size_t bytes = 0;
    if (!lamprey_driver_check(lamprey_scratch_size(scratch->device, plan, &bytes),
                              "allocating shared GPU memory", why))
        return false;
    uint64_t used = atomic_load(&process_bytes);
    do {
        if (used + bytes > cap)
            return lamprey_refuse(
                why, "its %zu KiB on top of %" PRIu64 " KiB would pass a rank's LAMPREY_MAX_MEMORY",
                bytes >> 10, used >> 10);
    } while (!atomic_compare_exchange_weak(&process_bytes, &used, used + bytes));
    scratch->bytes = bytes;
    return true;
}

/* Grants our device alone, so the program's other devices and allocations stay as they were. */
static CUresult map(struct lamprey_scratch *scratch, int seat,
                    CUmemGenericAllocationHandle handle) {
    const CUmemAccessDesc access = {location_of(scratch->device),
                                    CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr address = scratch->by_seat[seat];
    if (address == 0)
        LAMPREY_TRY(lamprey_cu.MemAddressReserve(&address, scratch->bytes, 0, 0, 0));
    scratch->by_seat[seat] = address;
    LAMPREY_TRY(lamprey_cu.MemMap(address, scratch->bytes, 0, handle, 0));
    scratch->is_mapped[seat] = true;
    return lamprey_cu.MemSetAccess(address, scratch->bytes, &access, 1);
}

static CUresult initialise(CUdeviceptr scratch, const struct lamprey_plan *plan, CUstream stream) {
    CUresult result = lamprey_cu.MemsetD8Async(scratch, 0, plan->scratch_bytes, stream);
    for (int algorithm = 0; result == CUDA_SUCCESS && algorithm < LAMPREY_ALGORITHMS; algorithm++) {
        const struct lamprey_region *region = &plan->regions[algorithm];
        if (lamprey_algorithms[algorithm].is_lamport && region->bytes != 0)
            result = lamprey_cu.MemsetD8Async(scratch + region->offset + LAMPREY_CONTROL_BYTES,
                                              LAMPREY_SENTINEL_BYTE,
                                              region->bytes - LAMPREY_CONTROL_BYTES, stream);
    }
    /* Also after a failure, which is followed by an unmap. */
    const CUresult finished = lamprey_cu.StreamSynchronize(stream);
    return result != CUDA_SUCCESS ? result : finished;
}

CUresult lamprey_scratch_create(struct lamprey_scratch *scratch, const struct lamprey_plan *plan,
                                CUstream stream, int seat, int *file) {
    const CUmemAllocationProp properties = properties_of(scratch->device);
    CUmemGenericAllocationHandle handle;
    LAMPREY_TRY(lamprey_cu.MemCreate(&handle, scratch->bytes, &properties, 0));
    CUresult result = map(scratch, seat, handle);
    if (result == CUDA_SUCCESS)
        result = initialise(scratch->by_seat[seat], plan, stream);
    if (result == CUDA_SUCCESS)
        result = lamprey_cu.MemExportToShareableHandle(file, handle, HANDLE_TYPE, 0);
    /* The mapping keeps the memory alive. */
    lamprey_cu.MemRelease(handle);
    return result;
}

CUresult lamprey_scratch_import(struct lamprey_scratch *scratch, int seat, int file) {
    CUmemGenericAllocationHandle handle;
    LAMPREY_TRY(
        lamprey_cu.MemImportFromShareableHandle(&handle, (void *)(intptr_t)file, HANDLE_TYPE));
    const CUresult result = map(scratch, seat, handle);
    lamprey_cu.MemRelease(handle);
    return result;
}

bool lamprey_scratch_share(struct lamprey_scratch *scratch, const struct lamprey_plan *plan,
                           CUstream stream, struct lamprey_meeting *meeting,
                           struct lamprey_reason *why) {
    int own = -1;
    if (!lamprey_driver_check(lamprey_scratch_create(scratch, plan, stream, meeting->seat, &own),
                              "allocating shared GPU memory", why))
        return false;
    int files[LAMPREY_MAX_RANKS];
    const bool gathered = lamprey_meeting_gather_files(meeting, own, files, why);
    close(own);
    if (!gathered)
        return false;

    CUresult result = CUDA_SUCCESS;
    for (int seat = 0; seat < meeting->seats; seat++) {
        if (result == CUDA_SUCCESS && seat != meeting->seat)
            result = lamprey_scratch_import(scratch, seat, files[seat]);
        close(files[seat]);
    }
    return lamprey_driver_check(result, "mapping a peer's GPU memory", why);
}

void lamprey_scratch_unmap(struct lamprey_scratch *scratch) {
    for (int seat = 0; seat < LAMPREY_MAX_RANKS; seat++) {
        if (scratch->is_mapped[seat])
            lamprey_cu.MemUnmap(scratch->by_seat[seat], scratch->bytes);
        scratch->is_mapped[seat] = false;
    }
}

void lamprey_scratch_release(struct lamprey_scratch *scratch) {
    lamprey_scratch_unmap(scratch);
    for (int seat = 0; seat < LAMPREY_MAX_RANKS; seat++)
        if (scratch->by_seat[seat] != 0)
            lamprey_cu.MemAddressFree(scratch->by_seat[seat], scratch->bytes);
    atomic_fetch_sub(&process_bytes, scratch->bytes);
}
