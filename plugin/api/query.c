/* What a team would get, asked before there is one. */
#include "plugin/api/config.h"
#include "plugin/core/scratch.h"
#include "plugin/core/tuning.h"

struct sizing {
    lamprey_config_t config;
    struct lamprey_settings settings;
    CUdevice device;
    int ranks;
    size_t most;
};

static CUresult allow_for(struct sizing *sizing, struct lamprey_limits limits,
                          enum lamprey_link link) {
    struct lamprey_plan plan;
    size_t bytes;
    lamprey_limits_apply(&limits, &sizing->settings);
    lamprey_plan_make(sizing->ranks, (struct lamprey_hardware){0}, &limits, &plan);
    lamprey_plan_add_buffer(&plan, sizing->config.buffer_bytes, link);
    LAMPREY_TRY(lamprey_scratch_size(sizing->device, &plan, &bytes));
    sizing->most = bytes > sizing->most ? bytes : sizing->most;
    return CUDA_SUCCESS;
}

/* The link is not known yet, nor whether all ranks will take the tuning file. */
static CUresult allow_for_every_plan(struct sizing *sizing) {
    int generation;
    LAMPREY_TRY(lamprey_cu.DeviceGetAttribute(
        &generation, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, sizing->device));
    for (enum lamprey_link link = LAMPREY_LINK_NVLINK; link <= LAMPREY_LINK_PCIE; link++)
        LAMPREY_TRY(
            allow_for(sizing, lamprey_limits_built_in(sizing->ranks, generation, link), link));
    struct lamprey_tuning tuning;
    struct lamprey_reason unused;
    const struct lamprey_tuned *tuned = &tuning.by_ranks[sizing->ranks];
    if (lamprey_tuning_load(sizing->settings.tuning, &tuning, &unused) && tuned->is_present)
        return allow_for(sizing, tuned->limits, tuned->link);
    return CUDA_SUCCESS;
}

lamprey_status_t lamprey_query_memory(const lamprey_config_t *config, int device, int ranks,
                                      size_t *bytes) {
    struct sizing sizing = {.ranks = ranks};
    LAMPREY_DEMAND(bytes != NULL, "bytes is NULL");
    LAMPREY_DEMAND(ranks >= 1, "ranks is %d", ranks);
    LAMPREY_ENSURE(lamprey_config_read(config, &sizing.config, &sizing.settings));
    LAMPREY_ENSURE(lamprey_status_find_device(device, &sizing.device));
    sizing.most = sizing.config.buffer_bytes;
    if (ranks >= 2 && ranks <= LAMPREY_MAX_RANKS)
        LAMPREY_ENSURE(lamprey_status_of_cuda(allow_for_every_plan(&sizing), "querying the GPU"));
    *bytes = sizing.most;
    return LAMPREY_SUCCESS;
}

static lamprey_status_t identify(int ordinal, CUdevice *device, CUuuid *uuid) {
    LAMPREY_ENSURE(lamprey_status_find_device(ordinal, device));
    return lamprey_status_of_cuda(lamprey_cu.DeviceGetUuid(uuid, *device), "querying the GPU");
}

lamprey_status_t lamprey_query_reach(const int *devices, int count, lamprey_reach_t *reach) {
    static const lamprey_reach_t reaches[] = {[LAMPREY_LINK_SAME_GPU] = LAMPREY_REACH_SAME_GPU,
                                              [LAMPREY_LINK_NVLINK] = LAMPREY_REACH_NVLINK,
                                              [LAMPREY_LINK_PCIE] = LAMPREY_REACH_PCIE,
                                              [LAMPREY_LINK_NONE] = LAMPREY_REACH_NONE};
    enum { MOST_DEVICES = 64 };
    LAMPREY_DEMAND(devices != NULL && reach != NULL, "devices or reach is NULL");
    LAMPREY_DEMAND(count >= 1 && count <= MOST_DEVICES, "count is %d, not 1 to %d", count,
                   MOST_DEVICES);
    CUdevice handles[MOST_DEVICES];
    CUuuid uuids[MOST_DEVICES];
    for (int i = 0; i < count; i++)
        LAMPREY_ENSURE(identify(devices[i], &handles[i], &uuids[i]));
    enum lamprey_link worst = LAMPREY_LINK_SAME_GPU;
    for (int i = 0; i < count; i++) {
        const enum lamprey_link link = lamprey_links_worst(handles[i], &uuids[i], uuids, count);
        worst = link > worst ? link : worst;
    }
    *reach = reaches[worst];
    return LAMPREY_SUCCESS;
}
