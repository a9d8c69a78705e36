#include "tools/support/direct.h"

#include "include/lamprey_nccl.h"
#include "tools/support/world.h"

int direct_all_gather(void *unused, const void *own, void *all, size_t bytes) {
    (void)unused;
    world_gather(own, bytes, all);
    return 0;
}

lamprey_team_t direct_new_team(size_t max_bytes, size_t buffer_bytes) {
    const lamprey_config_t config = {sizeof config, max_bytes, buffer_bytes, lamprey_nccl_flags()};
    lamprey_team_t team;
    DIRECT(lamprey_team_create(&config, world.rank, world.ranks, direct_all_gather, NULL, &team));
    return team;
}

lamprey_info_t direct_info(lamprey_team_t team) {
    lamprey_info_t info = {.size = sizeof info};
    DIRECT(lamprey_team_info(team, &info));
    return info;
}

char *direct_buffer(lamprey_team_t team) {
    void *buffer;
    DIRECT(lamprey_team_buffer(team, &buffer));
    return buffer;
}

lamprey_status_t direct_all_reduce(const struct sample *sample, lamprey_team_t team,
                                   CUstream stream) {
    return lamprey_all_reduce(team, sample->input, sample->output, sample->count,
                              (lamprey_type_t)sample->type, (lamprey_op_t)sample->op, stream);
}

lamprey_status_t direct_zero_copy(const struct sample *sample, lamprey_team_t team, size_t offset,
                                  CUstream stream) {
    return lamprey_all_reduce_zero_copy(team, offset, sample->output, sample->count,
                                        (lamprey_type_t)sample->type, (lamprey_op_t)sample->op,
                                        stream);
}
