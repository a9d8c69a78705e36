// The way into the stand-in's libcuda.so.1, with its injected faults and its counters.
#include "tests/support/standin/driver.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>

namespace standin {
namespace {

std::atomic<int> violations;

struct Function {
    const char *name;
    int version;
    void *address;
};

bool is_made_to_fail(const std::string &name) {
    if (has_fault("die:" + name))
        raise(SIGKILL);
    if (has_fault("stall:" + name))
        usleep(500000);
    return has_fault("fail:" + name);
}

#define STANDIN_ENTRY_AS(name, version, Pointer, function)                                         \
    {"cu" #name, version, reinterpret_cast<void *>(static_cast<Pointer>([](auto... arguments) {    \
         if (is_made_to_fail("cu" #name))                                                          \
             return CUDA_ERROR_OUT_OF_MEMORY;                                                      \
         const std::lock_guard<std::mutex> guard(driver_lock());                                   \
         return function(arguments...);                                                            \
     }))},
#define STANDIN_ENTRY(name, version)                                                               \
    STANDIN_ENTRY_AS(name, version, PFN_cu##name##_v##version, name)
#define STANDIN_EDGE_ENTRY(name, function)                                                         \
    STANDIN_ENTRY_AS(name, LAMPREY_EDGES_VERSION, decltype(lamprey_driver_edges::name), function)

} // namespace

int live_objects;

std::mutex &driver_lock() {
    static std::mutex lock;
    return lock;
}

CUresult violation(CUresult error, const char *what) {
    violations++;
    std::fprintf(stderr, "stand-in: %s\n", what);
    return error;
}

CUresult require_context(CUcontext owner, const char *what) {
    if (owner != nullptr && owner == current_context())
        return CUDA_SUCCESS;
    return violation(CUDA_ERROR_INVALID_CONTEXT,
                     (std::string("wrong context for ") + what).c_str());
}

CUresult GetErrorName(CUresult error, const char **name) {
    *name = error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : nullptr;
    return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

} // namespace standin

CUresult cuGetProcAddress_v2(const char *symbol, void **pfn, int cudaVersion, cuuint64_t /*flags*/,
                             CUdriverProcAddressQueryResult * /*symbolStatus*/) {
    using namespace standin;
    static const Function functions[] = {
        GPU_FUNCTIONS(STANDIN_ENTRY) STANDIN_EDGE_ENTRY(GraphNodeGetDependencies, GraphNodeGetEdges)
            STANDIN_EDGE_ENTRY(StreamUpdateCaptureDependencies, StreamUpdateCaptureEdges)};
    for (const Function &function : functions) {
        if (std::strcmp(function.name, symbol) == 0 && function.version == cudaVersion) {
            *pfn = function.address;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_NOT_FOUND;
}

int standin_violations() {
    return standin::violations;
}

int standin_live_objects() {
    const std::lock_guard<std::mutex> guard(standin::driver_lock());
    return standin::live_objects;
}

void standin_set_fault(const char *fault) {
    standin::chosen_fault() = fault;
}
