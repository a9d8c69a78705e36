/* The CUDA driver, found at run time so that the library links against libc alone. */
#ifndef LAMPREY_CORE_DRIVER_H
#define LAMPREY_CORE_DRIVER_H

#include <cuda.h>
#include <cudaTypedefs.h>

#include "plugin/core/report.h"

/* Each function with the version of its signature. All exist in a CUDA 12.0 driver. */
#define LAMPREY_DRIVER_FUNCTIONS(X)                                                                \
    X(Init, 2000)                                                                                  \
    X(DriverGetVersion, 2020)                                                                      \
    X(GetErrorName, 6000)                                                                          \
    X(CtxGetCurrent, 4000)                                                                         \
    X(CtxGetDevice, 2000)                                                                          \
    X(CtxPushCurrent, 4000)                                                                        \
    X(CtxPopCurrent, 4000)                                                                         \
    X(CtxSynchronize, 2000)                                                                        \
    X(DeviceGet, 2000)                                                                             \
    X(DeviceGetCount, 2000)                                                                        \
    X(DeviceGetName, 2000)                                                                         \
    X(DeviceGetUuid, 11040)                                                                        \
    X(DeviceGetAttribute, 2000)                                                                    \
    X(DeviceCanAccessPeer, 4000)                                                                   \
    X(DevicePrimaryCtxRetain, 7000)                                                                \
    X(DevicePrimaryCtxRelease, 11000)                                                              \
    X(LibraryLoadData, 12000)                                                                      \
    X(LibraryGetKernel, 12000)                                                                     \
    X(KernelGetFunction, 12000)                                                                    \
    X(FuncGetAttribute, 2020)                                                                      \
    X(LaunchKernelEx, 11060)                                                                       \
    X(MemAlloc, 3020)                                                                              \
    X(MemFree, 3020)                                                                               \
    X(MemGetAllocationGranularity, 10020)                                                          \
    X(MemCreate, 10020)                                                                            \
    X(MemRelease, 10020)                                                                           \
    X(MemExportToShareableHandle, 10020)                                                           \
    X(MemImportFromShareableHandle, 10020)                                                         \
    X(MemAddressReserve, 10020)                                                                    \
    X(MemAddressFree, 10020)                                                                       \
    X(MemMap, 10020)                                                                               \
    X(MemUnmap, 10020)                                                                             \
    X(MemSetAccess, 10020)                                                                         \
    X(MemsetD8Async, 3020)                                                                         \
    X(MemHostRegister, 6050)                                                                       \
    X(MemHostUnregister, 4000)                                                                     \
    X(MemHostGetDevicePointer, 3020)                                                               \
    X(PointerGetAttribute, 4000)                                                                   \
    X(StreamCreate, 2000)                                                                          \
    X(StreamDestroy, 4000)                                                                         \
    X(StreamGetId, 12000)                                                                          \
    X(StreamQuery, 2000)                                                                           \
    X(StreamSynchronize, 2000)                                                                     \
    X(StreamWaitEvent, 3020)                                                                       \
    X(StreamGetCaptureInfo, 11030)                                                                 \
    X(StreamUpdateCaptureDependencies, 11030)                                                      \
    X(ThreadExchangeStreamCaptureMode, 10010)                                                      \
    X(EventCreate, 2000)                                                                           \
    X(EventDestroy, 4000)                                                                          \
    X(EventRecord, 2000)                                                                           \
    X(EventQuery, 2000)                                                                            \
    X(EventSynchronize, 2000)                                                                      \
    X(UserObjectCreate, 11030)                                                                     \
    X(UserObjectRelease, 11030)                                                                    \
    X(GraphRetainUserObject, 11030)                                                                \
    X(GraphKernelNodeGetParams, 12000)                                                             \
    X(GraphKernelNodeSetParams, 12000)                                                             \
    X(GraphNodeGetType, 10000)                                                                     \
    X(GraphAddEmptyNode, 10000)                                                                    \
    X(GraphAddKernelNode, 12000)                                                                   \
    X(GraphAddEventRecordNode, 11010)                                                              \
    X(GraphAddDependencies, 10000)                                                                 \
    X(GraphRemoveDependencies, 10000)

#define LAMPREY_DRIVER_FIELD(name, version) PFN_cu##name##_v##version name;

struct lamprey_driver {
    LAMPREY_DRIVER_FUNCTIONS(LAMPREY_DRIVER_FIELD)
};

/* CUgraphEdgeData and what takes it, which came with CUDA 12.3. */
struct lamprey_edge {
    unsigned char from_port;
    unsigned char to_port;
    unsigned char type;
    unsigned char reserved[5];
};

enum {
    LAMPREY_EDGES_VERSION = 12030,
    LAMPREY_EDGE_PROGRAMMATIC = 1,
    LAMPREY_PORT_LAUNCH_ORDER = 2
};

struct lamprey_driver_edges {
    bool are_known;
    CUresult (*GraphNodeGetDependencies)(CUgraphNode, CUgraphNode *, struct lamprey_edge *,
                                         size_t *);
    CUresult (*StreamUpdateCaptureDependencies)(CUstream, CUgraphNode *,
                                                const struct lamprey_edge *, size_t, unsigned);
};

/* Valid once lamprey_driver_load has succeeded. */
extern struct lamprey_driver lamprey_cu;
extern struct lamprey_driver_edges lamprey_cu_edges;

/* Loads the driver on the first call and repeats the outcome on later ones. */
bool lamprey_driver_load(struct lamprey_reason *why);

/* A function of the loaded driver, or NULL. */
void *lamprey_driver_find(const char *name, int version);

/* True on success; otherwise gives a reason that names `action` and the error. */
bool lamprey_driver_check(CUresult result, const char *action, struct lamprey_reason *why);

/* Makes `context` current if it is not. Give *switched to lamprey_context_leave. */
CUresult lamprey_context_enter(CUcontext context, bool *switched);
void lamprey_context_leave(bool switched);

/* For calls that a capture on another thread would otherwise forbid, and be ruined by. */
struct lamprey_visit {
    bool switched;
    CUstreamCaptureMode mode;
};

/* Enters `context` and relaxes the thread's capture mode. On success, end the visit. */
CUresult lamprey_visit_begin(CUcontext context, struct lamprey_visit *visit);
void lamprey_visit_end(struct lamprey_visit *visit);

/* Returns from the calling function if a driver call fails. */
#define LAMPREY_TRY(call)                                                                          \
    do {                                                                                           \
        const CUresult tried = (call);                                                             \
        if (tried != CUDA_SUCCESS)                                                                 \
            return tried;                                                                          \
    } while (0)

#endif
