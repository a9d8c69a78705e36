#include "plugin/core/driver.h"

#include <dlfcn.h>
#include <pthread.h>

struct lamprey_driver lamprey_cu;
struct lamprey_driver_edges lamprey_cu_edges;

#define REQUIRE_CUDA_12(name, version)                                                             \
    _Static_assert((version) <= 12000, "a CUDA 12.0 driver lacks cu" #name);
LAMPREY_DRIVER_FUNCTIONS(REQUIRE_CUDA_12)

static PFN_cuGetProcAddress_v12000 get_proc_address;
static struct lamprey_reason load_failure;

void *lamprey_driver_find(const char *name, int version) {
    void *function = NULL;
    /* A null stream means the legacy stream to NCCL, so it must to us. */
    const CUresult result =
        get_proc_address(name, &function, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL);
    return result == CUDA_SUCCESS ? function : NULL;
}

static void *require(const char *name, int version) {
    void *function = lamprey_driver_find(name, version);
    if (function == NULL)
        lamprey_refuse(&load_failure, "the CUDA driver lacks %s", name);
    return function;
}

/* Asked for a version that it does not know, a driver may give an older signature. */
static void load_edges(struct lamprey_driver_edges *edges) {
    int version = 0;
    if (lamprey_cu.DriverGetVersion(&version) != CUDA_SUCCESS || version < LAMPREY_EDGES_VERSION)
        return;
    edges->GraphNodeGetDependencies =
        lamprey_driver_find("cuGraphNodeGetDependencies", LAMPREY_EDGES_VERSION);
    edges->StreamUpdateCaptureDependencies =
        lamprey_driver_find("cuStreamUpdateCaptureDependencies", LAMPREY_EDGES_VERSION);
    edges->are_known =
        edges->GraphNodeGetDependencies != NULL && edges->StreamUpdateCaptureDependencies != NULL;
}

static void load(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library == NULL) {
        lamprey_refuse(&load_failure, "there is no CUDA driver (%s)", dlerror());
        return;
    }
    get_proc_address = (PFN_cuGetProcAddress_v12000)dlsym(library, "cuGetProcAddress_v2");
    if (get_proc_address == NULL) {
        lamprey_refuse(&load_failure, "the CUDA driver is older than 12.0");
        return;
    }
#define REQUIRE(name, version)                                                                     \
    lamprey_cu.name = (PFN_cu##name##_v##version)require("cu" #name, version);
    LAMPREY_DRIVER_FUNCTIONS(REQUIRE)
    if (load_failure.text[0] == '\0')
        load_edges(&lamprey_cu_edges);
}

bool lamprey_driver_load(struct lamprey_reason *why) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return load_failure.text[0] == '\0' || lamprey_refuse(why, "%s", load_failure.text);
}

bool lamprey_driver_check(CUresult result, const char *action, struct lamprey_reason *why) {
    if (result == CUDA_SUCCESS)
        return true;
    const char *name = NULL;
    lamprey_cu.GetErrorName(result, &name);
    return lamprey_refuse(why, "%s failed with %s", action, name != NULL ? name : "a CUDA error");
}

CUresult lamprey_context_enter(CUcontext context, bool *switched) {
    CUcontext current;
    *switched = false;
    LAMPREY_TRY(lamprey_cu.CtxGetCurrent(&current));
    if (current != context) {
        LAMPREY_TRY(lamprey_cu.CtxPushCurrent(context));
        *switched = true;
    }
    return CUDA_SUCCESS;
}

void lamprey_context_leave(bool switched) {
    CUcontext ours;
    if (switched)
        lamprey_cu.CtxPopCurrent(&ours);
}

CUresult lamprey_visit_begin(CUcontext context, struct lamprey_visit *visit) {
    LAMPREY_TRY(lamprey_context_enter(context, &visit->switched));
    visit->mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    lamprey_cu.ThreadExchangeStreamCaptureMode(&visit->mode);
    return CUDA_SUCCESS;
}

void lamprey_visit_end(struct lamprey_visit *visit) {
    lamprey_cu.ThreadExchangeStreamCaptureMode(&visit->mode);
    lamprey_context_leave(visit->switched);
}
