#include "plugin/core/tuned.h"

#include <string.h>

#include "plugin/core/tuning.h"

enum { NO_FILE, USABLE, UNUSABLE };

struct proposal {
    uint64_t state;
    struct lamprey_limits limits;
};

static bool read_own(const char *path, CUdevice device, int ranks, enum lamprey_link link,
                     struct lamprey_limits *limits, struct lamprey_reason *why) {
    struct lamprey_tuning tuning;
    char gpu[LAMPREY_GPU_NAME_BYTES];
    return lamprey_tuning_load(path, &tuning, why) &&
           lamprey_driver_check(lamprey_cu.DeviceGetName(gpu, sizeof gpu, device), "naming the GPU",
                                why) &&
           lamprey_tuning_find(&tuning, gpu, ranks, link, limits, why);
}

bool lamprey_tuned_agree(struct lamprey_meeting *meeting, const char *path, CUdevice device,
                         enum lamprey_link link, struct lamprey_limits *limits,
                         struct lamprey_reason *why) {
    struct lamprey_reason problem = {"the ranks do not all get the same limits from theirs"};
    struct proposal own = {NO_FILE, {{0}}};
    if (path[0] != '\0')
        own.state =
            read_own(path, device, meeting->seats, link, &own.limits, &problem) ? USABLE : UNUSABLE;
    struct proposal all[LAMPREY_MAX_RANKS];
    if (!lamprey_meeting_gather(meeting, &own, sizeof own, all, why))
        return false;

    bool is_common = own.state != UNUSABLE;
    for (int seat = 0; seat < meeting->seats; seat++)
        is_common &= memcmp(&all[seat], &own, sizeof own) == 0;
    if (is_common && own.state == USABLE)
        *limits = own.limits;
    if (!is_common && lamprey_report_is_new(problem.text))
        lamprey_report("ignoring LAMPREY_TUNING=\"%.200s\": %s; all ranks use the built-in limits",
                       path, problem.text);
    return true;
}
