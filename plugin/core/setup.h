/* Forms a team: the ranks meet, compare, share scratch, probe, and reach one verdict. */
#ifndef LAMPREY_CORE_SETUP_H
#define LAMPREY_CORE_SETUP_H

#include "plugin/core/team.h"

struct lamprey_setup {
    uint64_t key; /* the same on the team's ranks, and on no other rank of this user and host */
    uint64_t id;  /* names it in messages */
    int ranks;    /* 2 to LAMPREY_MAX_RANKS */
    const struct lamprey_settings *settings;
    size_t buffer_bytes; /* see lamprey_plan_add_buffer; the caller sees that all ranks agree */
    bool graph_events;   /* see lamprey_order_init */
    bool admits_early;   /* see struct lamprey_team */
    bool counts_replays; /* see replays.h; ranks may differ */
    /* Why this rank cannot take part, or NULL. It still attends, so that nobody waits for it. */
    const char *objection;
};

/* All ranks call it together, each with its context current. All get a team, or all get NULL. */
struct lamprey_team *lamprey_setup_team(const struct lamprey_setup *setup,
                                        struct lamprey_reason *why);

#endif
