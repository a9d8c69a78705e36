/* What the host and the kernels agree on: arguments, block shapes and the layout of a region. */
#ifndef LAMPREY_KERNELS_ARGS_H
#define LAMPREY_KERNELS_ARGS_H

#include <stdint.h>

enum {
    LAMPREY_MAX_RANKS = 8,
    /* The unit in which data moves. */
    LAMPREY_PACK_BYTES = 16,

    /* A tile is a pack for each of this many threads: the usual block. Lamport's can be wider. */
    LAMPREY_LAMPORT_THREADS = 128,
    LAMPREY_BARRIER_THREADS = 512,
    LAMPREY_MOST_THREADS = 512,
    /* The most tiles that a grid covers in one turn. */
    LAMPREY_LAMPORT_TILES = 64,
    LAMPREY_BARRIER_TILES = 32,

    /* Every byte of an empty Lamport slot. */
    LAMPREY_SENTINEL_BYTE = 0xff,
    /* Integers take this many times their size in such a slot. */
    LAMPREY_INTEGER_SPREAD = 2,
};

/* When a dependent kernel may start. */
enum lamprey_admission {
    LAMPREY_ADMIT_AT_END,
    LAMPREY_ADMIT_ON_ARRIVAL, /* of every peer */
    LAMPREY_ADMIT_AT_ONCE,
};

enum lamprey_op {
    LAMPREY_SUM,
    LAMPREY_PRODUCT,
    LAMPREY_MINIMUM,
    LAMPREY_MAXIMUM,
    LAMPREY_AVERAGE,
    LAMPREY_OPS
};

/* A barrier block's protocol state, on a cache line of its own. */
struct lamprey_block_control {
    uint32_t epoch;                      /* steps that this block has finished; wraps */
    uint32_t stopped;                    /* set for good once the block has given up a wait */
    uint32_t arrived[LAMPREY_MAX_RANKS]; /* the last barrier each rank reached, written by it */
    uint32_t padding[22];
};

/*
 * Each algorithm has a region in every rank's scratch: its state, then banks of one slot per rank.
 * The state is a word for each Lamport thread, or a control line for each barrier block. Only rank
 * r pushes to slot r, and only the region's owner reads.
 */
enum {
    /* Wider blocks round a grid up, by less than one of them. */
    LAMPREY_CONTROL_BYTES =
        sizeof(uint32_t) * (LAMPREY_LAMPORT_TILES * LAMPREY_LAMPORT_THREADS + LAMPREY_MOST_THREADS),
    LAMPREY_BANKS = 2,
    /* One more, since a call leaves its slots for the next to empty. */
    LAMPREY_LAMPORT_ONE_SHOT_BANKS = 3,
};

/* The low bits of a request end every long wait. The rest number the host's newest question. */
enum { LAMPREY_STOPPED = 1, LAMPREY_INTERRUPTED = 2, LAMPREY_QUESTION = 4 };

/* In host memory. The host writes the request, and a thread in a long wait all the rest. */
struct lamprey_stop_words {
    uint32_t request;
    uint32_t obeyed; /* set by a thread that has given up */
    /* The answer, which describes the call. */
    uint32_t call;
    uint32_t bytes;
    uint32_t kind;
    uint32_t missed[LAMPREY_MAX_RANKS]; /* the last question at which each rank was missing */
};

struct lamprey_kernel_args {
    uint64_t input;
    uint64_t output;
    uint64_t own_region;
    uint64_t stop_words;
    uint32_t bytes;
    uint32_t bank_bytes;
    uint32_t rank;
    uint32_t admission;  /* an enum lamprey_admission */
    uint32_t to_counter; /* back from own_region to the word that counts calls */
    uint8_t ranks;
    uint8_t op;    /* an enum lamprey_op */
    uint16_t kind; /* the type and the op together, for the answer */
    /* Entry i is rank (rank + 1 + i) % ranks, so that no two ranks start on the same peer. */
    uint64_t peer_regions[LAMPREY_MAX_RANKS - 1];
};

#endif
