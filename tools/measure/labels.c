#include "tools/measure/labels.h"

const char *label_contender(enum contender contender) {
    static const char *const names[CONTENDERS] = {
        "stock NCCL", "NCCL at its best",
        "Lamprey", [DIRECT_CALL] = "direct call", [ZERO_COPY] = "zero-copy"};
    return names[contender] != NULL ? names[contender]
                                    : lamprey_algorithms[contender - FORCED].name;
}

const char *label_mode(enum mode mode) {
    static const char *const names[MODES] = {
        "in a graph, back to back", "in a graph, with a kernel between calls", "eager", "set-up"};
    return names[mode];
}

const char *label_algorithm(enum lamprey_algorithm algorithm) {
    return algorithm < LAMPREY_ALGORITHMS ? lamprey_algorithms[algorithm].name : "delegated";
}

const char *label_route(const struct trial *trial, enum lamprey_type type, uint64_t bytes) {
    const struct series *series = &trial->series[LAMPREY];
    const enum lamprey_algorithm algorithm = lamprey_limits_route(&series->limits, type, bytes);
    return algorithm == LAMPREY_ALGORITHMS && series->is_deterministic ? "in pieces"
                                                                       : label_algorithm(algorithm);
}
