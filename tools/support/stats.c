#include "tools/support/stats.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/support/overhear.h"
#include "tools/support/require.h"

static size_t number_after(const char *line, const char *label) {
    const char *at = strstr(line, label);
    REQUIRE(at != NULL, "no \"%s\" in: %s", label, line);
    char *end;
    const size_t number = strtoull(at + strlen(label), &end, 10);
    REQUIRE(end != at + strlen(label), "no number after \"%s\" in: %s", label, line);
    return number;
}

const char *stats_parse(const char *text, struct stats *stats) {
    const char *line = strstr(text, "lamprey: rank ");
    if (line == NULL)
        return NULL;
    const int length = (int)strcspn(line, "\n");
    snprintf(stats->line, sizeof stats->line, "%.*s", length, line);
    stats->rank = (int)number_after(stats->line, "rank ");
    stats->ranks = (int)number_after(stats->line, "/");
    stats->fast = number_after(stats->line, " fast=");
    stats->delegated = number_after(stats->line, " delegated=");
    stats->max_bytes = number_after(stats->line, " max_bytes=");
    const char *at = strstr(stats->line, " limits=");
    REQUIRE(at != NULL, "no limits in: %s", stats->line);
    for (int algorithm = 0; algorithm < LAMPREY_ALGORITHMS; algorithm++) {
        stats->limits.bytes[algorithm] = number_after(at, algorithm == 0 ? "=" : ",");
        at += 1 + strcspn(at + 1, ",");
    }
    return line + length;
}

struct stats stats_from_destroying(ncclComm_t comm) {
    overhear_begin();
    const ncclResult_t result = ncclCommDestroy(comm);
    REQUIRE(result == ncclSuccess || result == ncclInProgress, "destroy returned %d", result);
    const char *text = overhear_end();
    struct stats stats;
    REQUIRE(stats_parse(text, &stats) != NULL,
            "the plugin printed no statistics; is NCCL_TUNER_PLUGIN=lamprey set, the library on "
            "LD_LIBRARY_PATH, and NCCL 2.28.3 or later?\n%s",
            text);
    return stats;
}
