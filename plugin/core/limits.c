#include "plugin/core/limits.h"

enum {
    BLACKWELL = 10,
    PCIE_MAX_KIB = 32,
    /* Two packs for each thread. Beyond that, polling and emptying outweigh one barrier. */
    LAMPORT_ONE_SHOT_MAX_KIB = 256,
    /* Beyond that, sending integers at twice their size outweighs one barrier. */
    SPREAD_INTEGERS_MAX_BYTES = 32 << 10,
};

/* In KiB, after the limits that inference engines have published for NVLink. */
static const struct published {
    int most_ranks;
    uint64_t one_shot;
    uint64_t one_shot_blackwell;
    uint64_t two_shot;
} nvlink_limits[] = {
    {2, 2048, 2048, 2048},
    {4, 384, 1024, 2048},
    {LAMPREY_MAX_RANKS, 128, 512, 1024},
};

struct lamprey_limits lamprey_limits_built_in(int ranks, int generation, enum lamprey_link link) {
    if (link == LAMPREY_LINK_PCIE)
        return (struct lamprey_limits){{[LAMPREY_LAMPORT_ONE_SHOT] = PCIE_MAX_KIB << 10,
                                        [LAMPREY_BARRIER_ONE_SHOT] = PCIE_MAX_KIB << 10}};
    const struct published *row = nvlink_limits;
    while (row->most_ranks < ranks)
        row++;
    const uint64_t one_shot = generation >= BLACKWELL ? row->one_shot_blackwell : row->one_shot;
    /* Between two ranks, two shots send as many bytes as one. */
    if (ranks == 2)
        return (struct lamprey_limits){{[LAMPREY_LAMPORT_ONE_SHOT] = LAMPORT_ONE_SHOT_MAX_KIB << 10,
                                        [LAMPREY_BARRIER_ONE_SHOT] = one_shot << 10}};
    /* Both two-shots send the same bytes; at the top, emptying slots outweighs the barriers. */
    return (struct lamprey_limits){{[LAMPREY_LAMPORT_ONE_SHOT] = one_shot << 10,
                                    [LAMPREY_LAMPORT_TWO_SHOT] = row->two_shot / 2 << 10,
                                    [LAMPREY_BARRIER_ONE_SHOT] = one_shot << 10,
                                    [LAMPREY_BARRIER_TWO_SHOT] = row->two_shot << 10}};
}

static void end_at(struct lamprey_limits *limits, uint64_t max_bytes) {
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++)
        limits->bytes[algorithm] = lamprey_smaller(limits->bytes[algorithm], max_bytes);
    limits->bytes[LAMPREY_BARRIER_TWO_SHOT] = max_bytes;
}

/* The barriers stay behind a Lamport algorithm, for the integers that it does not take. */
static void force(struct lamprey_limits *limits, enum lamprey_algorithm forced) {
    const size_t max_bytes = lamprey_limits_largest(limits);
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++)
        if (lamprey_algorithms[algorithm].is_lamport || !lamprey_algorithms[forced].is_lamport)
            limits->bytes[algorithm] = 0;
    limits->bytes[forced] = max_bytes;
}

void lamprey_limits_apply(struct lamprey_limits *limits, const struct lamprey_settings *settings) {
    if (settings->max_bytes != LAMPREY_AUTO)
        end_at(limits, settings->max_bytes);
    if (settings->algorithm != LAMPREY_AUTO)
        force(limits, (enum lamprey_algorithm)settings->algorithm);
    uint64_t *bytes = limits->bytes;
    if (bytes[LAMPREY_LAMPORT_TWO_SHOT] <= bytes[LAMPREY_LAMPORT_ONE_SHOT])
        bytes[LAMPREY_LAMPORT_TWO_SHOT] = 0;
    if (bytes[LAMPREY_BARRIER_TWO_SHOT] <= bytes[LAMPREY_BARRIER_ONE_SHOT])
        bytes[LAMPREY_BARRIER_TWO_SHOT] = 0;
}

static size_t limit_for(const struct lamprey_limits *limits, enum lamprey_algorithm algorithm,
                        enum lamprey_type type) {
    if (!lamprey_algorithm_takes(algorithm, type))
        return 0;
    const size_t spread = lamprey_algorithm_spread(algorithm, type);
    return spread == 1
               ? limits->bytes[algorithm]
               : lamprey_smaller(limits->bytes[algorithm] / spread, SPREAD_INTEGERS_MAX_BYTES);
}

enum lamprey_algorithm lamprey_limits_route(const struct lamprey_limits *limits,
                                            enum lamprey_type type, size_t bytes) {
    enum lamprey_algorithm algorithm = 0;
    while (algorithm < LAMPREY_ALGORITHMS && bytes > limit_for(limits, algorithm, type))
        algorithm++;
    return algorithm;
}

static size_t largest_of(const struct lamprey_limits *limits, enum lamprey_type type) {
    size_t largest = 0;
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++) {
        const size_t limit = limit_for(limits, algorithm, type);
        largest = limit > largest ? limit : largest;
    }
    return largest;
}

bool lamprey_limits_can_split(const struct lamprey_limits *limits, enum lamprey_type type) {
    return largest_of(limits, type) >= lamprey_types[type].bytes;
}

size_t lamprey_limits_piece(const struct lamprey_limits *limits, enum lamprey_type type,
                            size_t count) {
    const size_t most = largest_of(limits, type) / lamprey_types[type].bytes;
    const size_t per_pack = LAMPREY_PACK_BYTES / lamprey_types[type].bytes;
    if (count <= most)
        return count;
    /* Whole packs where the limit allows, so that the next piece is as aligned as this one. */
    return most < per_pack ? most : most - most % per_pack;
}

size_t lamprey_limits_largest(const struct lamprey_limits *limits) {
    /* Every algorithm takes floats, to its full limit. */
    return largest_of(limits, LAMPREY_F32);
}
