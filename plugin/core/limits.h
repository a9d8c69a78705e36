/* Routing: which algorithm serves which size. */
#ifndef LAMPREY_CORE_LIMITS_H
#define LAMPREY_CORE_LIMITS_H

#include "plugin/core/call.h"
#include "plugin/core/links.h"
#include "plugin/core/settings.h"

/* The largest message of each algorithm; 0 where it is unused. */
struct lamprey_limits {
    uint64_t bytes[LAMPREY_ALGORITHMS];
};

/* `generation` is the lowest major compute capability in the team. */
struct lamprey_limits lamprey_limits_built_in(int ranks, int generation, enum lamprey_link link);

/* Applies LAMPREY_MAX_BYTES and LAMPREY_ALGO, and drops the algorithms that no call could reach. */
void lamprey_limits_apply(struct lamprey_limits *limits, const struct lamprey_settings *settings);

/* The first algorithm that takes the message, or LAMPREY_ALGORITHMS to leave it to NCCL. */
enum lamprey_algorithm lamprey_limits_route(const struct lamprey_limits *limits,
                                            enum lamprey_type type, size_t bytes);

/* Whether a message of any size can go in pieces. */
bool lamprey_limits_can_split(const struct lamprey_limits *limits, enum lamprey_type type);

/* How many of `count` elements the next kernel takes, of a message that goes in pieces. */
size_t lamprey_limits_piece(const struct lamprey_limits *limits, enum lamprey_type type,
                            size_t count);

/* Of any type. */
size_t lamprey_limits_largest(const struct lamprey_limits *limits);

#endif
