#include "plugin/nccl/stats_lines.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "plugin/core/text.h"
#include "plugin/nccl/summary.h"

static void print_totals(const struct lamprey_summary *summary, const char *rank) {
    const uint64_t *limits = summary->limits.bytes;
    const char *why_none = summary->why_none.text;
    _Static_assert(LAMPREY_ALGORITHMS == 4, "the line has a limit for each algorithm");
    lamprey_report("rank %s/%d fast=%" PRIu64 " delegated=%" PRIu64
                   " max_bytes=%zu comm=%016" PRIx64 " limits=%" PRIu64 ",%" PRIu64 ",%" PRIu64
                   ",%" PRIu64 "%s%s",
                   rank, summary->ranks, lamprey_summary_total(summary->counts.issued, true),
                   lamprey_summary_total(summary->counts.issued, false),
                   lamprey_limits_largest(&summary->limits), summary->id, limits[0], limits[1],
                   limits[2], limits[3], why_none[0] != '\0' ? " not accelerated: " : "", why_none);
}

/* Each names its rank, since the ranks' lines interleave. */
static void print_path(const struct lamprey_summary *summary, const char *rank,
                       enum lamprey_path path) {
    char list[LAMPREY_SIZE_CLASSES * 32] = "";
    for (unsigned size_class = 0; size_class < LAMPREY_SIZE_CLASSES; size_class++) {
        const uint64_t calls = summary->counts.issued[lamprey_tally_cell(path, size_class)];
        const uint64_t top = lamprey_size_class_top(size_class);
        const size_t length = strlen(list);
        if (calls != 0)
            snprintf(
                list + length, sizeof list - length, "%s%" PRIu64 " %s %s", length != 0 ? ", " : "",
                calls, top != 0 ? "up to" : "above",
                lamprey_text_of_size(top != 0 ? top : lamprey_size_class_top(size_class - 1)).text);
    }
    if (list[0] != '\0')
        lamprey_report("  %s/%d %s %s: %s", rank, summary->ranks,
                       lamprey_path_is_fast(path) ? "fast" : "delegated", lamprey_path_name(path),
                       list);
}

void lamprey_stats_print(struct lamprey_comm *comm) {
    /* A forked child inherits the counts, but made none of the calls. */
    if (!comm->prints_stats || comm->process != getpid())
        return;
    struct lamprey_summary summary;
    lamprey_summary_take(comm, &summary);
    char rank[16] = "?";
    if (summary.rank >= 0)
        snprintf(rank, sizeof rank, "%d", summary.rank);
    print_totals(&summary, rank);
    for (enum lamprey_path path = 0; path < LAMPREY_PATHS; path++)
        print_path(&summary, rank, path);
}
