#include "plugin/core/stall.h"

#include <inttypes.h>

#include "plugin/core/clock.h"

enum { WARNING_MS = 10000 };

bool lamprey_stall_judge(const struct lamprey_team *team, struct lamprey_stall *stall,
                         unsigned missing, unsigned lost) {
    struct lamprey_health *health = lamprey_board_health(team->board);
    const int64_t waited_ms = lamprey_clock_ms() - stall->since_ms;
    const bool has_timed_out = team->timeout_ms != 0 && waited_ms >= team->timeout_ms;
    if (lost != 0)
        lamprey_health_fail(health, team->seat, LAMPREY_LOST_RANK,
                            "%s%s has exited or ended the communicator, while rank %d waits for it "
                            "in %s",
                            (lost & (lost - 1)) != 0 ? "one of " : "",
                            lamprey_report_ranks(lost).text, stall->rank, stall->call);
    if (has_timed_out)
        lamprey_health_fail(health, team->seat, LAMPREY_TIMED_OUT,
                            "LAMPREY_TIMEOUT ran out while rank %d waited for %s in %s",
                            stall->rank, lamprey_report_ranks(missing).text, stall->call);
    if (waited_ms >= WARNING_MS && !stall->was_logged) {
        stall->was_logged = true;
        lamprey_report("communicator %016" PRIx64 ": rank %d has waited %d s for %s in %s; if the "
                       "ranks' calls may differ, LAMPREY_CHECK=1 finds where",
                       team->id, stall->rank, (int)(waited_ms / 1000),
                       lamprey_report_ranks(missing).text, stall->call);
    }
    return has_timed_out;
}
