#include "plugin/core/replays.h"

#include <string.h>
#include <sys/mman.h>

#include "plugin/core/kernels.h"
#include "plugin/core/pinned.h"

CUresult lamprey_replays_start(struct lamprey_replays *replays) {
    replays->counts = lamprey_pinned_map(sizeof *replays->counts);
    if (replays->counts != NULL)
        atomic_init(&replays->counts->references, 1);
    LAMPREY_TRY(
        lamprey_pinned_register(replays->counts, sizeof *replays->counts, &replays->counts_on_gpu));
    return lamprey_kernels_find("lamprey_count_replay", &replays->kernel);
}

void lamprey_replays_end(struct lamprey_replays *replays) {
    if (replays->counts_on_gpu != 0)
        lamprey_cu.MemHostUnregister(replays->counts);
    lamprey_replays_release(replays->counts);
}

struct lamprey_replay_counts *lamprey_replays_share(const struct lamprey_replays *replays) {
    /* Pairs with nothing: the team holds a reference already. */
    if (replays->counts != NULL)
        atomic_fetch_add(&replays->counts->references, 1);
    return replays->counts;
}

void lamprey_replays_release(struct lamprey_replay_counts *counts) {
    /* Pairs with the other release, so that the last one follows all reads. */
    if (counts != NULL && atomic_fetch_sub(&counts->references, 1) == 1)
        munmap(counts, sizeof *counts);
}

/* A new one replaces the oldest, whose graph at worst gets a second node for its cell. */
static struct lamprey_replay_node *find_node(struct lamprey_replays *replays, cuuint64_t capture,
                                             unsigned cell) {
    struct lamprey_replay_node *node = replays->nodes;
    for (; node < replays->nodes + LAMPREY_REPLAY_NODES; node++)
        if (node->handle != NULL && node->capture == capture && node->cell == cell)
            return node;
    node = &replays->nodes[replays->nodes_made++ % LAMPREY_REPLAY_NODES];
    *node = (struct lamprey_replay_node){.capture = capture, .cell = cell};
    return node;
}

static CUresult add_to_graph(struct lamprey_replays *replays, struct lamprey_order *order,
                             unsigned cell) {
    const struct lamprey_capture *capture = &order->captures[0];
    struct lamprey_replay_node *node = find_node(replays, capture->id, cell);
    struct lamprey_kernel_args args = {.output = replays->counts_on_gpu +
                                                 offsetof(struct lamprey_replay_counts, replayed) +
                                                 cell * sizeof(uint64_t),
                                       .bytes = node->calls + replays->in_batch[cell]};
    const CUDA_KERNEL_NODE_PARAMS launch = {.func = replays->kernel,
                                            .gridDimX = 1,
                                            .gridDimY = 1,
                                            .gridDimZ = 1,
                                            .blockDimX = 1,
                                            .blockDimY = 1,
                                            .blockDimZ = 1,
                                            .kernelParams = (void *[]){&args}};
    LAMPREY_TRY(lamprey_order_note_captured_launch(order));
    CUgraphNode handle = node->handle;
    LAMPREY_TRY(handle != NULL
                    ? lamprey_cu.GraphKernelNodeSetParams(handle, &launch)
                    : lamprey_cu.GraphAddKernelNode(&handle, capture->graph, NULL, 0, &launch));
    node->handle = handle;
    node->calls = args.bytes;
    /* Pairs with a reader's load, which then also finds the caller's own count of these calls. */
    atomic_fetch_add(&replays->counts->captured[cell], replays->in_batch[cell]);
    return CUDA_SUCCESS;
}

void lamprey_replays_capture(struct lamprey_replays *replays, struct lamprey_order *order) {
    if (replays->counts == NULL || !order->capturing)
        return;
    struct lamprey_reason why;
    /* Statistics are no reason to fail the program's call. */
    for (unsigned cell = 0; cell < LAMPREY_REPLAY_CELLS; cell++)
        if (replays->in_batch[cell] != 0 &&
            !lamprey_driver_check(add_to_graph(replays, order, cell), "adding a counter", &why) &&
            lamprey_report_is_new(why.text))
            lamprey_report("a graph's replays are not counted, since %s", why.text);
}

void lamprey_replays_forget_batch(struct lamprey_replays *replays) {
    if (replays->counts != NULL)
        memset(replays->in_batch, 0, sizeof replays->in_batch);
}
