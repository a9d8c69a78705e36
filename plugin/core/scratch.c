#include "plugin/core/scratch.h"

#include <unistd.h>

#define HANDLE_TYPE CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR

static CUmemLocation location_of(CUdevice device) {
    return (CUmemLocation){.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device};
}

/* Grants `device` alone, so the program's other devices and allocations stay as they were. */
static CUresult map(CUmemGenericAllocationHandle handle, size_t bytes, CUdevice device,
                    CUdeviceptr *mapped) {
    const CUmemAccessDesc access = {location_of(device), CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUdeviceptr address;
    LAMPREY_TRY(lamprey_cu.MemAddressReserve(&address, bytes, 0, 0, 0));
    CUresult result = lamprey_cu.MemMap(address, bytes, 0, handle, 0);
    if (result != CUDA_SUCCESS)
        goto free_address;
    result = lamprey_cu.MemSetAccess(address, bytes, &access, 1);
    if (result != CUDA_SUCCESS)
        goto unmap;
    *mapped = address;
    return CUDA_SUCCESS;

unmap:
    lamprey_cu.MemUnmap(address, bytes);
free_address:
    lamprey_cu.MemAddressFree(address, bytes);
    return result;
}

static CUresult initialise(CUdeviceptr scratch, const struct lamprey_plan *plan, CUstream stream) {
    const struct lamprey_region *lamport = &plan->regions[LAMPREY_LAMPORT_ONE_SHOT];
    CUresult result = lamprey_cu.MemsetD8Async(scratch, 0, plan->scratch_bytes, stream);
    if (result == CUDA_SUCCESS && lamport->bytes != 0)
        result = lamprey_cu.MemsetD8Async(scratch + lamport->offset + LAMPREY_CONTROL_BYTES,
                                          LAMPREY_SENTINEL_BYTE,
                                          lamport->bytes - LAMPREY_CONTROL_BYTES, stream);
    /* Also after a failure, which is followed by an unmap. */
    const CUresult finished = lamprey_cu.StreamSynchronize(stream);
    return result != CUDA_SUCCESS ? result : finished;
}

static CUresult create_own(struct lamprey_scratch *scratch, const struct lamprey_plan *plan,
                           CUdevice device, CUstream stream, int seat, int *file) {
    const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .requestedHandleTypes = HANDLE_TYPE,
                                            .location = location_of(device)};
    size_t granule;
    LAMPREY_TRY(lamprey_cu.MemGetAllocationGranularity(&granule, &properties,
                                                       CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
    scratch->bytes = lamprey_divide_up(plan->scratch_bytes, granule) * granule;

    CUmemGenericAllocationHandle handle;
    LAMPREY_TRY(lamprey_cu.MemCreate(&handle, scratch->bytes, &properties, 0));
    CUresult result = map(handle, scratch->bytes, device, &scratch->by_seat[seat]);
    if (result == CUDA_SUCCESS)
        result = initialise(scratch->by_seat[seat], plan, stream);
    if (result == CUDA_SUCCESS)
        result = lamprey_cu.MemExportToShareableHandle(file, handle, HANDLE_TYPE, 0);
    /* The mapping keeps the memory alive. */
    lamprey_cu.MemRelease(handle);
    return result;
}

static CUresult import(int file, size_t bytes, CUdevice device, CUdeviceptr *mapped) {
    CUmemGenericAllocationHandle handle;
    LAMPREY_TRY(
        lamprey_cu.MemImportFromShareableHandle(&handle, (void *)(intptr_t)file, HANDLE_TYPE));
    const CUresult result = map(handle, bytes, device, mapped);
    lamprey_cu.MemRelease(handle);
    return result;
}

bool lamprey_scratch_share(struct lamprey_scratch *scratch, const struct lamprey_plan *plan,
                           CUdevice device, CUstream stream, struct lamprey_meeting *meeting,
                           struct lamprey_reason *why) {
    int own = -1;
    if (!lamprey_driver_check(create_own(scratch, plan, device, stream, meeting->seat, &own),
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
            result = import(files[seat], scratch->bytes, device, &scratch->by_seat[seat]);
        close(files[seat]);
    }
    return lamprey_driver_check(result, "mapping a peer's GPU memory", why);
}

void lamprey_scratch_release(struct lamprey_scratch *scratch) {
    for (int seat = 0; seat < LAMPREY_MAX_RANKS; seat++) {
        if (scratch->by_seat[seat] == 0)
            continue;
        lamprey_cu.MemUnmap(scratch->by_seat[seat], scratch->bytes);
        lamprey_cu.MemAddressFree(scratch->by_seat[seat], scratch->bytes);
        scratch->by_seat[seat] = 0;
    }
}
