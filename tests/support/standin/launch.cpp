// Loading and launching kernels, which are the CPU build of kernels/ in this library.
#include <dlfcn.h>

#include <cstring>
#include <map>

#include "tests/support/standin/grid.hpp"
#include "tests/support/standin/streams.hpp"

struct CUlib_st {};

struct CUkern_st {
    std::string name;
    standin::KernelBody body;
};

struct CUfunc_st {
    CUkernel kernel;
    CUcontext context;
    int launches;
};

namespace standin {
namespace {

std::map<std::pair<CUkernel, CUcontext>, CUfunc_st> &functions() {
    static auto &all = *new std::map<std::pair<CUkernel, CUcontext>, CUfunc_st>;
    return all;
}

constexpr unsigned char kProgrammaticPort = 1;

int handovers;

void run_in(CUcontext context, Grid grid) {
    {
        const std::lock_guard<std::mutex> guard(driver_lock());
        grid.ranges = ranges_granted_to(context->device);
    }
    if (run_grid(grid))
        return;
    const std::lock_guard<std::mutex> guard(driver_lock());
    context->fault = CUDA_ERROR_ILLEGAL_ADDRESS;
}

std::shared_ptr<lamprey_kernel_args> copy_args(void **parameters) {
    return std::make_shared<lamprey_kernel_args>(
        *static_cast<const lamprey_kernel_args *>(parameters[0]));
}

// It reads `args` when it runs.
Work work_of(CUfunction function, const std::shared_ptr<lamprey_kernel_args> &args, unsigned blocks,
             unsigned threads, bool is_dependent) {
    function->launches++;
    return [=] {
        run_in(function->context,
               {function->kernel->body, *args, blocks, threads, is_dependent, {}});
    };
}

} // namespace

CUresult LibraryLoadData(CUlibrary *library, const void *image, CUjit_option * /*options*/,
                         void ** /*values*/, unsigned /*count*/,
                         CUlibraryOption * /*library_options*/, void ** /*library_values*/,
                         unsigned /*library_count*/) {
    static CUlib_st only;
    constexpr uint32_t kFatbinMagic = 0xba55ed50;
    if (std::memcmp(image, &kFatbinMagic, sizeof kFatbinMagic) != 0)
        return violation(CUDA_ERROR_INVALID_IMAGE, "an image that is no fatbin");
    *library = &only;
    return CUDA_SUCCESS;
}

CUresult LibraryGetKernel(CUkernel *kernel, CUlibrary /*library*/, const char *name) {
    static auto &kernels = *new std::map<std::string, CUkern_st>;
    void *body = dlsym(RTLD_DEFAULT, name);
    if (body == nullptr)
        return violation(CUDA_ERROR_NOT_FOUND, "no such kernel");
    *kernel = &(kernels[name] = {name, reinterpret_cast<KernelBody>(body)});
    return CUDA_SUCCESS;
}

CUresult KernelGetFunction(CUfunction *function, CUkernel kernel) {
    CUcontext context = current_context();
    LAMPREY_TRY(require_context(context, "loading a kernel"));
    *function =
        &functions().try_emplace({kernel, context}, CUfunc_st{kernel, context, 0}).first->second;
    return CUDA_SUCCESS;
}

CUresult FuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function) {
    if (attribute != CU_FUNC_ATTRIBUTE_PTX_VERSION)
        return violation(CUDA_ERROR_NOT_SUPPORTED, "an attribute that is not modelled");
    *value = architecture();
    return require_context(function->context, "a kernel");
}

CUresult LaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters,
                        void ** /*extra*/) {
    LAMPREY_TRY(require_context(function->context, "a kernel"));
    CUstream stream = config->hStream;
    LAMPREY_TRY(resolve(&stream));
    const bool has_own_edge = stream->edge.type == LAMPREY_EDGE_PROGRAMMATIC;
    const bool is_dependent = config->numAttrs != 0 || has_own_edge;
    if (is_dependent && architecture() < 90)
        return violation(CUDA_ERROR_INVALID_VALUE, "a dependent launch of code that cannot wait");
    handovers += has_own_edge;
    if (config->numAttrs != 0 && stream->capture != nullptr)
        stream->edge = {kProgrammaticPort, 0, LAMPREY_EDGE_PROGRAMMATIC, {}};
    const auto args = copy_args(parameters);
    LAMPREY_TRY(enqueue(
        stream, work_of(function, args, config->gridDimX, config->blockDimX, is_dependent)));
    if (stream->capture != nullptr)
        stream->frontier[0]->args = args;
    return CUDA_SUCCESS;
}

CUresult GraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *after,
                            size_t count, const CUDA_KERNEL_NODE_PARAMS *launch) {
    LAMPREY_TRY(require_context(launch->func->context, "a kernel"));
    const auto args = copy_args(launch->kernelParams);
    *node = add_node(graph, {}, after, count);
    (*node)->work = work_of(launch->func, args, launch->gridDimX, launch->blockDimX, false);
    (*node)->args = args;
    return CUDA_SUCCESS;
}

CUresult GraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *launch) {
    if (node->args == nullptr)
        return violation(CUDA_ERROR_INVALID_VALUE, "the arguments of a node that is no kernel");
    node->parameter = node->args.get();
    *launch = {};
    launch->kernelParams = &node->parameter;
    return CUDA_SUCCESS;
}

CUresult GraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *launch) {
    *node->args = *static_cast<const lamprey_kernel_args *>(launch->kernelParams[0]);
    handovers += node->args->admission == LAMPREY_ADMIT_AT_ONCE;
    return CUDA_SUCCESS;
}

} // namespace standin

int standin_launches(const char *part) {
    const std::lock_guard<std::mutex> guard(standin::driver_lock());
    int launches = 0;
    for (const auto &[key, function] : standin::functions())
        if (function.kernel->name.find(part) != std::string::npos)
            launches += function.launches;
    return launches;
}

int standin_handovers() {
    const std::lock_guard<std::mutex> guard(standin::driver_lock());
    return standin::handovers;
}
