/*
 * A kernel of ours normally lets its successor start only once it has heard from every peer, since
 * a large successor could fill the GPU and keep out a kernel that a peer is waiting for. In a
 * capture we see when both are small ones of our own, and then let it start at once, which
 * hides its launch behind the exchange. It still waits for its predecessor before touching memory.
 *
 * Call these around the captured launch of a small grid, with the team's context current. A failure
 * only costs that gain.
 */
#ifndef LAMPREY_CORE_HANDOVER_H
#define LAMPREY_CORE_HANDOVER_H

#include "plugin/core/driver.h"

/* Four multiprocessors' worth. */
enum { LAMPREY_SMALL_GRID_THREADS = 4096 };

/* The team's newest small kernel in a capture. */
struct lamprey_handover {
    cuuint64_t capture;
    CUgraphNode node;
};

void lamprey_handover_prepare(const struct lamprey_handover *handover, CUstream stream);
void lamprey_handover_note(struct lamprey_handover *handover, CUstream stream);

#endif
