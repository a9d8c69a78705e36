/*
 * Reuse of the buffer's two ranges and of the result slot in kernels/zero_copy_*.cuh, among calls
 * of every algorithm. A rank's process stands for its stream: the program's writes, and whole
 * kernels. Of a staged call, only who hears from whom is left.
 *
 * Defects:
 *   NO_FIRST_BARRIER      one-shot pulls at once
 *   NO_SECOND_BARRIER     two-shot pulls the results at once
 *   NO_RELEASE            a flag can overtake the accesses before it
 *   EARLY_RESULT          two-shot stores its result before its first barrier
 *   EARLY_REWRITE         the program rewrites a range as soon as its own call has ended
 *   COUNT_SILENT_CALLS    a call that waits for no peer counts as the next
 *   LOADS_OUTLIVE_KERNEL  the assumption of docs/protocols.md does not hold for loads
 *   STORES_OUTLIVE_KERNEL nor for the program's stores
 */
#include "calls.pml"

mtype = { ONE_SHOT, TWO_SHOT, BARRIER, LAMPORT_ONE_SHOT, LAMPORT_TWO_SHOT, SILENT };

inline choose_call(call) {
    if
    :: call = ONE_SHOT
    :: call = TWO_SHOT
    :: call = BARRIER
    :: call = LAMPORT_ONE_SHOT
    :: call = LAMPORT_TWO_SHOT
#ifdef COUNT_SILENT_CALLS
    :: call = SILENT
#endif
    fi
}

/* The places that peers pull from, as bits: ranges 0 and 1, and the slot. */
#define RANGE(which) (1 << (which))
#define RESULT 4

#define LINKS (RANKS * (RANKS - 1))
#define LINK(reader, source) ((reader) * (RANKS - 1) + ((source) - (reader) + RANKS - 1) % RANKS)
#define FROM(source) LINK(rank, source)
#define TO(reader) LINK(reader, rank)

/* Each is a set of places. A store is unread from when it is performed until the pull is. */
byte storing[RANKS];
byte unread[LINKS];
byte pulling[LINKS];

/* Flags and Lamport pushes that await their reader. A late one would only hold it back. */
byte signals[LINKS];

hidden byte write_finds_pulls_done, pull_finds_own_call;

/* For any write, which may be performed as soon as it is issued. */
inline overwrite(places) {
    require(write_finds_pulls_done,
            ((storing[rank] | unread[TO(NEXT)] | unread[TO(PREVIOUS)]) & (places)) == 0)
}

inline store(place) {
    d_step {
        overwrite(place);
        storing[rank] = storing[rank] | place
    }
}

inline pull(place) {
    d_step {
        pulling[FROM(NEXT)] = pulling[FROM(NEXT)] | place;
        pulling[FROM(PREVIOUS)] = pulling[FROM(PREVIOUS)] | place
    }
}

#define HAS_PULLED (pulling[FROM(NEXT)] == 0 && pulling[FROM(PREVIOUS)] == 0)

inline tell_all() {
    signals[TO(NEXT)]++;
    signals[TO(PREVIOUS)]++
}

inline hear_all() {
    d_step {
        signals[FROM(NEXT)] > 0 && signals[FROM(PREVIOUS)] > 0;
        signals[FROM(NEXT)]--;
        signals[FROM(PREVIOUS)]--
    }
}

/* A release covers the earlier kernels' accesses too. */
inline barrier() {
    d_step {
#ifndef NO_RELEASE
        storing[rank] == 0 && HAS_PULLED;
#endif
        tell_all()
    };
    hear_all()
}

/* With no release, but after the end of the program's kernel. */
inline meet_at_start() {
    d_step {
#ifndef STORES_OUTLIVE_KERNEL
        (storing[rank] & RANGE(range)) == 0;
#endif
        tell_all()
    };
    hear_all()
}

inline one_shot() {
#ifndef NO_FIRST_BARRIER
    meet_at_start();
#endif
    pull(RANGE(range))
}

inline two_shot() {
#ifdef EARLY_RESULT
    store(RESULT);
#endif
    meet_at_start();
    pull(RANGE(range));
#ifndef EARLY_RESULT
    store(RESULT);
#endif
#ifndef NO_SECOND_BARRIER
    barrier();
#endif
    pull(RESULT)
}

/* The smallest, which tells the least: only rank 0 has a pack. */
inline lamport_two_shot() {
    if
    :: rank == 0 ->
        hear_all();
        tell_all()
    :: else ->
        signals[TO(0)]++;
        signals[FROM(0)] > 0;
        signals[FROM(0)]--
    fi
}

#define IS_ZERO_COPY (call == ONE_SHOT || call == TWO_SHOT)

/* The program takes back the range that it lent for the call before. */
inline end_call() {
#ifndef LOADS_OUTLIVE_KERNEL
    HAS_PULLED;
#endif
    overwrite(lent);
    lent = (IS_ZERO_COPY -> RANGE(range) : 0);
    range = range ^ IS_ZERO_COPY;
#ifdef EARLY_REWRITE
    overwrite(lent);
#endif
    call = 0
}

active [RANKS] proctype stream() {
    mtype call;
    bit range;
    byte lent;
    do
    :: atomic {
            begin_call(call);
            if
            :: IS_ZERO_COPY -> store(RANGE(range))
            :: else
            fi
        };
        if
        :: call == ONE_SHOT -> one_shot()
        :: call == TWO_SHOT -> two_shot()
        :: call == BARRIER -> barrier()
        :: call == LAMPORT_ONE_SHOT -> tell_all(); hear_all()
        :: call == LAMPORT_TWO_SHOT -> lamport_two_shot()
        :: call == SILENT
        fi;
        d_step { end_call() }
    od
}

#define OWN_RANK (_pid - RANKS)
#define OWN_LINK (_pid - 2 * RANKS)
#define TO_PEER(distance) LINK((OWN_RANK + (distance)) % RANKS, OWN_RANK)

inline perform_store(place) {
    storing[OWN_RANK] & place;
    storing[OWN_RANK] = storing[OWN_RANK] ^ place;
    unread[TO_PEER(1)] = unread[TO_PEER(1)] | place;
    unread[TO_PEER(2)] = unread[TO_PEER(2)] | place
}

inline perform_pull(place) {
    pulling[OWN_LINK] & place;
    require(pull_finds_own_call, (unread[OWN_LINK] & place) != 0);
    pulling[OWN_LINK] = pulling[OWN_LINK] ^ place;
    unread[OWN_LINK] = unread[OWN_LINK] ^ place
}

/* Accesses are performed at any time and in any order. */
active [RANKS] proctype memory() {
end:
    do
    :: d_step { perform_store(RANGE(0)) }
    :: d_step { perform_store(RANGE(1)) }
    :: d_step { perform_store(RESULT) }
    od
}

active [LINKS] proctype link() {
end:
    do
    :: d_step { perform_pull(RANGE(0)) }
    :: d_step { perform_pull(RANGE(1)) }
    :: d_step { perform_pull(RESULT) }
    od
}
