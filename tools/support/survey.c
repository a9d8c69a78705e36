#include "tools/support/survey.h"

#include "tools/support/gpu.h"
#include "tools/support/require.h"

static void describe(CUdevice device, struct survey_gpu *gpu) {
    int major;
    int minor;
    MUST(cu.DeviceGetName(gpu->name, sizeof gpu->name, device));
    MUST(cu.DeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
    MUST(cu.DeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
    gpu->arch = 10 * major + minor;
}

void survey_take(struct survey *survey) {
    if (!lamprey_driver_load(&survey->why_none))
        return;
    MUST(lamprey_cu.DriverGetVersion(&survey->driver));
    const int gpus = (int)lamprey_smaller((size_t)gpu_start(&survey->why_none), SURVEY_MOST_GPUS);
    CUuuid uuids[SURVEY_MOST_GPUS];
    for (int ordinal = 0; ordinal < gpus; ordinal++) {
        CUdevice device;
        MUST(cu.DeviceGet(&device, ordinal));
        MUST(cu.DeviceGetUuid(&uuids[ordinal], device));
        describe(device, &survey->by_ordinal[ordinal]);
        for (int other = 0; other < ordinal; other++)
            survey->links[ordinal][other] = survey->links[other][ordinal] =
                lamprey_links_worst(device, &uuids[ordinal], &uuids[other], 1);
    }
    survey->gpus = gpus;
}

enum lamprey_link survey_link(const struct survey *survey, int ranks) {
    enum lamprey_link worst = LAMPREY_LINK_SAME_GPU;
    for (int ordinal = 0; ordinal < ranks && ordinal < survey->gpus; ordinal++)
        for (int other = 0; other < ordinal; other++)
            if (survey->links[ordinal][other] > worst)
                worst = survey->links[ordinal][other];
    return worst;
}
