// Memory. A shareable allocation is a memfd, so ranks in different processes really share it.
#include "tests/support/standin/memory.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "tests/support/standin/streams.hpp"

namespace standin {
namespace {

constexpr size_t kGranule = 64 << 10;
constexpr int kGarbage = 0x5a;

// The file's last word, past the allocation, names the GPU that it lives on.
struct Allocation {
    int file;
    size_t bytes;
    int gpu;
    bool imported;
};

std::map<uint64_t, Range> &ranges() {
    static auto &all = *new std::map<uint64_t, Range>;
    return all;
}

void *pointer(uint64_t address) {
    return reinterpret_cast<void *>(address);
}

Allocation *allocation_of(CUmemGenericAllocationHandle handle) {
    return static_cast<Allocation *>(pointer(handle));
}

CUmemGenericAllocationHandle new_handle(Allocation allocation) {
    live_objects++;
    return reinterpret_cast<uintptr_t>(new Allocation(allocation));
}

CUresult allocate(CUdeviceptr *address, size_t bytes, bool on_host) {
    LAMPREY_TRY(require_context(current_context(), "an allocation"));
    const int device = current_context()->device;
    void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    std::memset(memory, kGarbage, bytes);
    *address = reinterpret_cast<uintptr_t>(memory);
    ranges()[*address] = {*address, bytes, on_host ? -1 : gpu_of_device(device), false,
                          1U << device};
    live_objects++;
    return CUDA_SUCCESS;
}

CUresult forget(uint64_t address, Range *range) {
    const auto found = ranges().find(address);
    if (found == ranges().end())
        return violation(CUDA_ERROR_INVALID_VALUE, "releasing memory that is not mapped");
    *range = found->second;
    ranges().erase(found);
    live_objects--;
    return CUDA_SUCCESS;
}

// Pageable host memory is in no range, and copies may touch it.
CUresult check_copy(uint64_t address, size_t bytes) {
    for (const auto &[start, range] : ranges())
        if (holds(range, address, 1) &&
            (!holds(range, address, bytes) || (range.grants >> current_context()->device & 1) == 0))
            return violation(CUDA_ERROR_INVALID_VALUE, "a copy touches memory without a grant");
    return CUDA_SUCCESS;
}

} // namespace

std::vector<Range> ranges_granted_to(int device) {
    std::vector<Range> granted;
    for (const auto &[start, range] : ranges())
        if ((range.grants >> device & 1) != 0)
            granted.push_back(range);
    return granted;
}

CUresult MemGetAllocationGranularity(size_t *granule, const CUmemAllocationProp * /*properties*/,
                                     CUmemAllocationGranularity_flags /*option*/) {
    *granule = kGranule;
    return CUDA_SUCCESS;
}

CUresult MemCreate(CUmemGenericAllocationHandle *handle, size_t bytes,
                   const CUmemAllocationProp *properties, unsigned long long /*flags*/) {
    if (bytes % kGranule != 0 ||
        properties->requestedHandleTypes != CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR)
        return violation(CUDA_ERROR_INVALID_VALUE, "an allocation that cannot be shared");
    const Allocation allocation{memfd_create("stand-in", MFD_CLOEXEC), bytes,
                                gpu_of_device(properties->location.id), false};
    std::vector<char> contents(bytes + sizeof allocation.gpu, kGarbage);
    std::memcpy(&contents[bytes], &allocation.gpu, sizeof allocation.gpu);
    if (write(allocation.file, contents.data(), contents.size()) < 0)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *handle = new_handle(allocation);
    return CUDA_SUCCESS;
}

CUresult MemRelease(CUmemGenericAllocationHandle handle) {
    close(allocation_of(handle)->file);
    delete allocation_of(handle);
    live_objects--;
    return CUDA_SUCCESS;
}

CUresult MemExportToShareableHandle(void *file, CUmemGenericAllocationHandle handle,
                                    CUmemAllocationHandleType /*type*/,
                                    unsigned long long /*flags*/) {
    *static_cast<int *>(file) = dup(allocation_of(handle)->file);
    return CUDA_SUCCESS;
}

CUresult MemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *shared,
                                      CUmemAllocationHandleType /*type*/) {
    const int file = static_cast<int>(reinterpret_cast<intptr_t>(shared));
    struct stat status;
    int gpu;
    if (fstat(file, &status) != 0 ||
        pread(file, &gpu, sizeof gpu, status.st_size - off_t{sizeof gpu}) != sizeof gpu)
        return violation(CUDA_ERROR_INVALID_VALUE, "importing a file that is no allocation");
    *handle = new_handle({dup(file), status.st_size - sizeof gpu, gpu, true});
    return CUDA_SUCCESS;
}

CUresult MemAddressReserve(CUdeviceptr *address, size_t bytes, size_t /*alignment*/,
                           CUdeviceptr /*hint*/, unsigned long long /*flags*/) {
    *address = reinterpret_cast<uintptr_t>(
        mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    live_objects++;
    return CUDA_SUCCESS;
}

CUresult MemAddressFree(CUdeviceptr address, size_t bytes) {
    if (ranges().count(address) != 0)
        return violation(CUDA_ERROR_INVALID_VALUE, "freeing addresses that are still mapped");
    munmap(pointer(address), bytes);
    live_objects--;
    return CUDA_SUCCESS;
}

CUresult MemMap(CUdeviceptr address, size_t bytes, size_t /*offset*/,
                CUmemGenericAllocationHandle handle, unsigned long long /*flags*/) {
    const Allocation &allocation = *allocation_of(handle);
    if (ranges().count(address) != 0)
        return violation(CUDA_ERROR_INVALID_VALUE, "a mapping over another");
    if (bytes != allocation.bytes || mmap(pointer(address), bytes, PROT_READ | PROT_WRITE,
                                          MAP_SHARED | MAP_FIXED, allocation.file, 0) == MAP_FAILED)
        return violation(CUDA_ERROR_INVALID_VALUE, "a mapping of the wrong size");
    ranges()[address] = {address, bytes, allocation.gpu, allocation.imported, 0};
    live_objects++;
    return CUDA_SUCCESS;
}

CUresult MemUnmap(CUdeviceptr address, size_t bytes) {
    Range range{};
    LAMPREY_TRY(forget(address, &range));
    return mprotect(pointer(address), bytes, PROT_NONE) == 0 ? CUDA_SUCCESS
                                                             : CUDA_ERROR_INVALID_VALUE;
}

CUresult MemSetAccess(CUdeviceptr address, size_t /*bytes*/, const CUmemAccessDesc *access,
                      size_t count) {
    Range &range = ranges().at(address);
    for (size_t i = 0; i < count; i++) {
        if (!has_peer_access(gpu_of_device(access[i].location.id), range.gpu))
            return CUDA_ERROR_INVALID_DEVICE;
        range.grants |= 1U << access[i].location.id;
    }
    return CUDA_SUCCESS;
}

CUresult MemAlloc(CUdeviceptr *address, size_t bytes) {
    return allocate(address, bytes, false);
}

CUresult MemFree(CUdeviceptr address) {
    Range range{};
    LAMPREY_TRY(forget(address, &range));
    munmap(pointer(address), range.bytes);
    return CUDA_SUCCESS;
}

CUresult MemHostAlloc(void **host, size_t bytes, unsigned /*flags*/) {
    CUdeviceptr address;
    LAMPREY_TRY(allocate(&address, bytes, true));
    *host = pointer(address);
    return CUDA_SUCCESS;
}

CUresult MemHostRegister(void *host, size_t bytes, unsigned /*flags*/) {
    LAMPREY_TRY(require_context(current_context(), "pinning memory"));
    const auto address = reinterpret_cast<uintptr_t>(host);
    ranges()[address] = {address, bytes, -1, false, 1U << current_context()->device};
    live_objects++;
    return CUDA_SUCCESS;
}

CUresult MemHostUnregister(void *host) {
    Range range;
    return forget(reinterpret_cast<uintptr_t>(host), &range);
}

CUresult MemHostGetDevicePointer(CUdeviceptr *address, void *host, unsigned /*flags*/) {
    *address = reinterpret_cast<uintptr_t>(host);
    return ranges().count(*address) != 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult MemAllocHost(void **host, size_t bytes) {
    return MemHostAlloc(host, bytes, 0);
}

// It knows only of this process's own allocations.
CUresult MemGetInfo(size_t *free, size_t *total) {
    LAMPREY_TRY(require_context(current_context(), "a query of memory"));
    *free = *total = size_t{80} << 30;
    for (const auto &[start, range] : ranges())
        if (range.gpu == gpu_of_device(current_context()->device) && !range.imported)
            *free -= range.bytes;
    return CUDA_SUCCESS;
}

CUresult PointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
    if (attribute != CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
        return violation(CUDA_ERROR_NOT_SUPPORTED, "an attribute that is not modelled");
    for (const auto &[start, range] : ranges()) {
        if (holds(range, address, 1)) {
            *static_cast<CUmemorytype *>(value) =
                range.gpu < 0 ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult MemFreeHost(void *host) {
    return MemFree(reinterpret_cast<uintptr_t>(host));
}

// Like a memory pool's, these allocations stay with the process.
CUresult MemAllocAsync(CUdeviceptr *address, size_t bytes, CUstream stream) {
    LAMPREY_TRY(allocate(address, bytes, false));
    live_objects--;
    return enqueue_allocation(stream);
}

CUresult MemFreeAsync(CUdeviceptr /*address*/, CUstream stream) {
    return enqueue_allocation(stream);
}

CUresult MemsetD8Async(CUdeviceptr address, unsigned char value, size_t bytes, CUstream stream) {
    LAMPREY_TRY(require_context(current_context(), "a memset"));
    LAMPREY_TRY(check_copy(address, bytes));
    return enqueue(stream, [=] { std::memset(pointer(address), value, bytes); });
}

CUresult MemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    LAMPREY_TRY(require_context(current_context(), "a copy"));
    LAMPREY_TRY(check_copy(to, bytes));
    LAMPREY_TRY(check_copy(from, bytes));
    return enqueue(stream, [=] { std::memcpy(pointer(to), pointer(from), bytes); });
}

} // namespace standin
