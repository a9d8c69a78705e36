#include "plugin/nccl/summary.h"

void lamprey_summary_add(struct lamprey_counts *sum, const struct lamprey_counts *part) {
    for (unsigned cell = 0; cell < LAMPREY_TALLY_CELLS; cell++) {
        sum->issued[cell] += part->issued[cell];
        sum->captured[cell] += part->captured[cell];
        sum->replayed[cell] += part->replayed[cell];
    }
}

uint64_t lamprey_summary_total(const uint64_t cells[LAMPREY_TALLY_CELLS], bool fast) {
    uint64_t total = 0;
    for (unsigned cell = 0; cell < LAMPREY_TALLY_CELLS; cell++)
        total += lamprey_path_is_fast(cell / LAMPREY_SIZE_CLASSES) == fast ? cells[cell] : 0;
    return total;
}

static const char *why_none_was_fast(struct lamprey_comm *comm, const uint64_t *issued) {
    if (comm->board == NULL)
        return comm->why_off.text;
    /* Pairs with the swap in lamprey_message_off_late. */
    const char *reason = atomic_load(&comm->why_unserved);
    if (reason != NULL)
        return reason;
    for (unsigned size_class = 0; size_class < LAMPREY_SIZE_CLASSES; size_class++)
        if (issued[lamprey_tally_cell(LAMPREY_AWAITING_RANKS, size_class)] != 0)
            return "another rank's calls do not reach the plugin, or came too late";
    return "";
}

void lamprey_summary_take(struct lamprey_comm *comm, struct lamprey_summary *summary) {
    /* The load pairs with the store in lamprey_registry_find. */
    *summary = (struct lamprey_summary){.id = comm->id,
                                        .rank = atomic_load(&comm->rank),
                                        .ranks = comm->ranks,
                                        .counts_replays = comm->replays != NULL,
                                        .limits = comm->limits};
    struct lamprey_counts *counts = &summary->counts;
    /* Each load pairs with its counter's additions. In this order, captured never passes issued. */
    for (unsigned cell = 0; cell < LAMPREY_TALLY_CELLS; cell++) {
        if (comm->replays != NULL) {
            counts->replayed[cell] = atomic_load(&comm->replays->replayed[cell]);
            counts->captured[cell] = atomic_load(&comm->replays->captured[cell]);
        }
        counts->issued[cell] = atomic_load(&comm->issued[cell]);
    }
    if (lamprey_summary_total(counts->issued, true) == 0)
        lamprey_refuse(&summary->why_none, "%s", why_none_was_fast(comm, counts->issued));
}
