#include "plugin/core/links.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* The little of NVML that we use. Its header is not in every toolkit. */
enum { NVML_OK = 0, NVML_P2P_WRITE = 1, NVML_P2P_NVLINK = 2 };

struct nvml {
    int (*shutdown)(void);
    int (*find_device)(const char *uuid, void **device);
    int (*p2p_status)(void *from, void *to, int capability, int *status);
};

enum answer { UNKNOWN, YES, NO };

static bool nvml_open(struct nvml *nvml) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library == NULL)
        return false;
    int (*init)(void) = (int (*)(void))dlsym(library, "nvmlInit_v2");
    *(void **)&nvml->shutdown = dlsym(library, "nvmlShutdown");
    *(void **)&nvml->find_device = dlsym(library, "nvmlDeviceGetHandleByUUID");
    *(void **)&nvml->p2p_status = dlsym(library, "nvmlDeviceGetP2PStatus");
    return init != NULL && nvml->shutdown != NULL && nvml->find_device != NULL &&
           nvml->p2p_status != NULL && init() == NVML_OK;
}

static bool nvml_find(const struct nvml *nvml, const CUuuid *uuid, void **device) {
    char name[48] = "GPU";
    size_t length = strlen(name);
    for (size_t i = 0; i < sizeof uuid->bytes; i++) {
        const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        length += (size_t)snprintf(name + length, sizeof name - length, "%s%02x",
                                   starts_group ? "-" : "", (unsigned char)uuid->bytes[i]);
    }
    return nvml->find_device(name, device) == NVML_OK;
}

/* `nvml` is NULL where there is none. */
static enum answer nvml_supports(const struct nvml *nvml, const CUuuid *from, const CUuuid *to,
                                 int capability) {
    void *source;
    void *target;
    int status;
    if (nvml == NULL || !nvml_find(nvml, from, &source) || !nvml_find(nvml, to, &target) ||
        nvml->p2p_status(source, target, capability, &status) != NVML_OK)
        return UNKNOWN;
    return status == NVML_OK ? YES : NO;
}

static bool is_same_gpu(const CUuuid *left, const CUuuid *right) {
    return memcmp(left, right, sizeof *left) == 0;
}

/* UNKNOWN for a GPU that CUDA_VISIBLE_DEVICES hides from this process. */
static enum answer driver_reaches(CUdevice device, const CUuuid *gpu) {
    int count = 0;
    lamprey_cu.DeviceGetCount(&count);
    for (int ordinal = 0; ordinal < count; ordinal++) {
        CUdevice other;
        CUuuid uuid;
        int reaches;
        if (lamprey_cu.DeviceGet(&other, ordinal) == CUDA_SUCCESS &&
            lamprey_cu.DeviceGetUuid(&uuid, other) == CUDA_SUCCESS && is_same_gpu(&uuid, gpu) &&
            lamprey_cu.DeviceCanAccessPeer(&reaches, device, other) == CUDA_SUCCESS)
            return reaches ? YES : NO;
    }
    return UNKNOWN;
}

/* What nobody can rule out counts as PCIe; mapping and the probe have the last word. */
static enum lamprey_link link_to(const struct nvml *nvml, CUdevice device, const CUuuid *own,
                                 const CUuuid *gpu) {
    const enum answer reaches = driver_reaches(device, gpu);
    if (reaches == NO)
        return LAMPREY_LINK_NONE;
    if (nvml_supports(nvml, own, gpu, NVML_P2P_NVLINK) == YES)
        return LAMPREY_LINK_NVLINK;
    if (reaches == UNKNOWN && nvml_supports(nvml, own, gpu, NVML_P2P_WRITE) == NO)
        return LAMPREY_LINK_NONE;
    return LAMPREY_LINK_PCIE;
}

const char *const lamprey_link_names[LAMPREY_LINK_NONE + 1] = {[LAMPREY_LINK_SAME_GPU] = "same-gpu",
                                                               [LAMPREY_LINK_NVLINK] = "nvlink",
                                                               [LAMPREY_LINK_PCIE] = "pcie",
                                                               [LAMPREY_LINK_NONE] = "none"};

enum lamprey_link lamprey_links_worst(CUdevice device, const CUuuid *own, const CUuuid *gpus,
                                      int count) {
    int first_other = 0;
    while (first_other < count && is_same_gpu(own, &gpus[first_other]))
        first_other++;
    if (first_other == count)
        return LAMPREY_LINK_SAME_GPU;

    struct nvml functions;
    const struct nvml *nvml = nvml_open(&functions) ? &functions : NULL;
    enum lamprey_link worst = LAMPREY_LINK_SAME_GPU;
    for (int i = first_other; i < count; i++) {
        if (is_same_gpu(own, &gpus[i]))
            continue;
        const enum lamprey_link link = link_to(nvml, device, own, &gpus[i]);
        worst = link > worst ? link : worst;
    }
    if (nvml != NULL)
        nvml->shutdown();
    return worst;
}
