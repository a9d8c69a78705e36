#include "tools/measure/entry.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "tools/command/complain.h"
#include "tools/command/layout.h"
#include "tools/measure/labels.h"
#include "tools/measure/mps.h"
#include "tools/support/gpu.h"
#include "tools/support/require.h"
#include "tools/support/world_fork.h"

static void describe_hardware(struct trial *trial) {
    CUdevice device;
    CUuuid own;
    CUuuid gpus[LAMPREY_MAX_RANKS];
    MUST(cu.CtxGetDevice(&device));
    MUST(cu.DeviceGetName(trial->gpu, sizeof trial->gpu, device));
    MUST(cu.DeviceGetUuid(&own, device));
    MUST(ncclGetVersion(&trial->nccl));
    world_gather(&own, sizeof own, gpus);
    trial->ranks = world.ranks;
    trial->link = (int)world_max(lamprey_links_worst(device, &own, gpus, world.ranks));
    trial->gpus = 0;
    for (int rank = 0; rank < world.ranks; rank++) {
        int first = 0;
        while (memcmp(&gpus[first], &gpus[rank], sizeof own) != 0)
            first++;
        trial->gpus += first == rank;
    }
}

/* Rank 0 speaks for all, and the others wait for that. */
static void require_nccl(const struct trial *trial, int least, const char *what) {
    if (trial->nccl >= least)
        return;
    if (world.rank == 0)
        lamprey_report("%s NCCL %s or later, and this is %s; name a newer one in LAMPREY_NCCL",
                       what, label_nccl(least).text, label_nccl(trial->nccl).text);
    world_barrier();
    exit(EXIT_FAILURE);
}

/* A process that cannot reach the daemon carries on without it, and the run then seems to hang. */
static void warn_without_mps(struct trial *trial) {
    const bool own = mps_is_bypassed();
    bool bypasses[LAMPREY_MAX_RANKS];
    world_gather(&own, sizeof own, bypasses);
    unsigned outside = 0;
    for (int rank = 0; rank < world.ranks; rank++)
        outside |= (unsigned)bypasses[rank] << rank;
    if (world.rank == 0 && (outside & ~trial->outside_mps) != 0)
        lamprey_report("with %s outside MPS, the ranks take turns on the GPU: expect milliseconds "
                       "for each call",
                       lamprey_report_ranks(outside).text);
    trial->outside_mps |= outside;
}

static void share_gpus(struct trial *trial) {
    require_nccl(trial, NCCL_FOR_SHARING, "ranks that share a GPU need");
    warn_without_mps(trial);
    setenv("NCCL_MULTI_RANK_GPU_ENABLE", "1", 1);
    /* NCCL hangs unless the blocks of all its ranks fit on the GPU together. */
    char blocks[16];
    snprintf(blocks, sizeof blocks, "%d", 64 / trial->ranks);
    if (trial->ranks > 2)
        setenv("NCCL_MAX_CTAS", blocks, 0);
}

static void choose_tuner(bool uses_plugin) {
    const char *tuner = getenv("NCCL_TUNER_PLUGIN");
    const bool is_ours = tuner != NULL && layout_is_our_tuner(tuner);
    if (!uses_plugin) {
        if (dlopen(PLUGIN_FILE, RTLD_LAZY | RTLD_NOLOAD) != NULL)
            complain(EXIT_FAILURE, "take Lamprey out of LD_PRELOAD, or NCCL cannot be timed alone");
        if (is_ours)
            unsetenv("NCCL_TUNER_PLUGIN");
        return;
    }
    const char *plugin = layout_require(PLUGIN_FILE, EXIT_FAILURE);
    if (tuner != NULL && tuner[0] != '\0' && !is_ours)
        setenv("LAMPREY_NEXT_TUNER", tuner, 0);
    setenv("NCCL_TUNER_PLUGIN", plugin, 1);
    setenv("LAMPREY_STATS", "1", 1);
}

void entry_prepare(const struct options *options, enum contender contender, struct trial *trial) {
    world_take_gpu();
    describe_hardware(trial);
    require_nccl(trial, NCCL_FOR_PLUGIN, "Lamprey needs");
    setenv("NCCL_SOCKET_IFNAME", "lo", 0);
    if (trial->gpus < trial->ranks)
        share_gpus(trial);
    if (contender == DIRECT_CALL)
        return;
    choose_tuner(contender >= LAMPREY);
    if (contender == BEST_NCCL) {
        setenv("NCCL_GRAPH_MIXING_SUPPORT", "0", 1);
        if (trial->link == LAMPREY_LINK_NVLINK)
            setenv("NCCL_SYM_NOWIN_ENABLE", "1", 1);
    } else if (contender >= FORCED) {
        unsetenv("LAMPREY_TUNING");
        setenv("LAMPREY_ALGO", label_contender(contender), 1);
        setenv("LAMPREY_MAX_BYTES",
               lamprey_text_of_size(options->sizes.items[options->sizes.count - 1]).text, 1);
    }
}
