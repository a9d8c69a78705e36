/*
 * The switch from NCCL to our kernels: lamprey_activation_claim, over lamprey_board_arrive and
 * lamprey_board_claim. Their atomics are sequentially consistent, as Spin's steps are.
 *
 * Defects:
 *   NO_MARK          a call is served whenever all have arrived
 *   MARK_TOO_LOW     the mark is the call that was left to NCCL, not the one after it
 *   NO_COMPARE       the mark is raised without a check that the word is unchanged
 *   RANK_AFTER_BIT   a seat writes its rank after its bit
 *   NO_WAIT          the first call never waits for the other ranks
 */
#include "common.pml"

#define CALLS 4
#define seat _pid
#define EVERYONE ((1 << RANKS) - 1)

/* The two parts of the board's `takeover`. One step reads or swaps both. */
byte arrivals, mark;
/* A bit for each seat that has written its entry of the board's `ranks`. */
byte named;

mtype = { NCCL, LAMPREY };
/* These only observe. */
mtype choices[CALLS];
bool someone_went_ahead;

hidden byte ranks_choose_alike, served_call_knows_ranks, patient_ranks_are_served;

inline choose(choice) {
    require(ranks_choose_alike, choices[call] == 0 || choices[call] == choice);
    require(served_call_knows_ranks, choice == NCCL || named == EVERYONE);
    require(patient_ranks_are_served, choice == LAMPREY || someone_went_ahead);
    choices[call] = choice;
    seen_arrivals = 0;
    seen_mark = 0
}

inline arrive() {
#ifdef RANK_AFTER_BIT
    arrivals = arrivals | 1 << seat;
    named = named | 1 << seat
#else
    named = named | 1 << seat;
    arrivals = arrivals | 1 << seat
#endif
}

inline load() {
    seen_arrivals = arrivals;
    seen_mark = mark
}

#if defined(NO_MARK)
#define RAISED_MARK 0
#elif defined(MARK_TOO_LOW)
#define RAISED_MARK call
#else
#define RAISED_MARK (call + 1)
#endif

#ifdef NO_COMPARE
#define IS_UNCHANGED true
#else
#define IS_UNCHANGED (arrivals == seen_arrivals && mark == seen_mark)
#endif

#define MUST_RAISE (call >= seen_mark && seen_arrivals != EVERYONE)

inline claim() {
    d_step { load() };
    do
    :: atomic { call < seen_mark -> choose(NCCL); break }
    :: atomic { call >= seen_mark && seen_arrivals == EVERYONE -> choose(LAMPREY); break }
    :: atomic { MUST_RAISE && IS_UNCHANGED -> mark = RAISED_MARK; choose(NCCL); break }
    /* A weak swap may fail even if the word is unchanged. */
    :: d_step { MUST_RAISE -> load() }
    od
}

active [RANKS] proctype rank() {
    byte call, seen_arrivals, seen_mark;
    if
    :: arrive();
        if
#ifdef NO_WAIT
        :: skip
#else
        :: arrivals == EVERYONE
#endif
        /* The wait runs out, or a group skips it. */
        :: someone_went_ahead = true
        fi;
        for (call : 0 .. CALLS - 1) {
            claim()
        }
    /* This rank's calls never reach us. */
    :: someone_went_ahead = true;
        for (call : 0 .. CALLS - 1) {
            d_step { choose(NCCL) }
        }
    fi
}
