#include "tools/measure/labels.h"

#include <inttypes.h>
#include <stdio.h>

struct label label_size(uint64_t bytes) {
    static const char *const units[] = {"", "K", "M"};
    int unit = 0;
    for (; unit < 2 && bytes != 0 && bytes % 1024 == 0; unit++)
        bytes /= 1024;
    struct label label;
    snprintf(label.text, sizeof label.text, "%" PRIu64 "%s", bytes, units[unit]);
    return label;
}

struct label label_nccl(int version) {
    struct label label;
    snprintf(label.text, sizeof label.text, "%d.%d.%d", version / 10000, version / 100 % 100,
             version % 100);
    return label;
}

const char *label_contender(enum contender contender) {
    static const char *const names[FORCED] = {"stock NCCL", "NCCL at its best", "Lamprey"};
    return contender < FORCED ? names[contender] : lamprey_algorithms[contender - FORCED].name;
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
