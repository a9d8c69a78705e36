/* How all-reduces are sorted for the statistics: by the path that they took, and by size. */
#ifndef LAMPREY_NCCL_TALLY_H
#define LAMPREY_NCCL_TALLY_H

#include "plugin/core/call.h"
#include "plugin/core/replays.h"

/* An enum lamprey_algorithm, or one of these. */
enum lamprey_path {
    LAMPREY_IN_PIECES = LAMPREY_ALGORITHMS,
    /* The rest are the reasons for leaving a call to NCCL. */
    LAMPREY_TOO_LARGE,
    LAMPREY_NO_TEAM,
    LAMPREY_AWAITING_RANKS,
    LAMPREY_LATE_CALLER,
    LAMPREY_CUSTOM_OP,
    LAMPREY_CALL_CONFIG,
    LAMPREY_NO_FP8,
    LAMPREY_EMPTY_OR_INVALID,
    LAMPREY_SUSPENDED,
    LAMPREY_REVOKED,
    LAMPREY_SIMULATED,
    LAMPREY_PATHS
};

/* Up to 1 KiB, each double of that up to the highest limit, and above. */
enum { LAMPREY_SMALLEST_CLASS_BITS = 10, LAMPREY_SIZE_CLASSES = 18 };

enum { LAMPREY_TALLY_CELLS = LAMPREY_PATHS * LAMPREY_SIZE_CLASSES };
_Static_assert((int)LAMPREY_TALLY_CELLS <= (int)LAMPREY_REPLAY_CELLS, "replays use the same cells");

static inline bool lamprey_path_is_fast(enum lamprey_path path) {
    return path <= LAMPREY_IN_PIECES;
}

const char *lamprey_path_name(enum lamprey_path path);

unsigned lamprey_size_class_of(uint64_t bytes);

/* The largest message in the class; 0 for the last, which has none. */
uint64_t lamprey_size_class_top(unsigned size_class);

static inline unsigned lamprey_tally_cell(enum lamprey_path path, unsigned size_class) {
    return path * LAMPREY_SIZE_CLASSES + size_class;
}

#endif
