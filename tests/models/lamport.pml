/*
 * Buffer reuse in kernels/lamport_one_shot.cuh, for a thread's first pack or, with LATER_PACK, for
 * another. With TWO_SHOT, the same in kernels/lamport_two_shot.cuh.
 *
 * Defects:
 *   TOO_FEW_BANKS          every call uses the same bank; two, where the next call empties it
 *   EMPTY_WRONG_BANK       a reader empties another bank's slots
 *   COUNT_CALLS_SAT_OUT    a thread changes bank also in calls in which it has no pack
 *   STORES_OUTLIVE_KERNEL  the assumption of docs/protocols.md does not hold
 */
#ifdef TWO_SHOT
#define SCATTER_BANKS 2
#else
#define SCATTER_BANKS 3
#endif
#define GATHER_BANK 2
#define BANKS 3
#define LEAD SCATTER_BANKS
#include "kernel.pml"

#if !defined(TWO_SHOT) && !defined(LATER_PACK)
#define EMPTIES_IN_NEXT_CALL
#endif

/* The count of calls wraps here, so that tags tell a call from the next in its bank. */
#define COUNTS (2 * SCATTER_BANKS)
#define TAG (calls + 1)

#if !defined(TOO_FEW_BANKS)
#define TURNS SCATTER_BANKS
#elif defined(EMPTIES_IN_NEXT_CALL)
#define TURNS 2
#else
#define TURNS 1
#endif
#define SCATTER_BANK (calls % TURNS)

/* Of the scatter, the bank whose slots this call empties. */
#ifdef EMPTIES_IN_NEXT_CALL
#define USED_BANK ((calls + TURNS - 1) % TURNS)
#else
#define USED_BANK SCATTER_BANK
#endif

#ifdef EMPTY_WRONG_BANK
#define EMPTIED(bank) ((bank) < 2 -> (bank) ^ 1 : (bank))
#else
#define EMPTIED(bank) (bank)
#endif

/* The reader has stored the sentinel, and so far it alone can tell. */
bool emptying[SLOTS];

#define HAS_ARRIVED(wanted, bank, source) \
    (!(wanted) || slots[INBOX(bank, source)] != EMPTY && !emptying[INBOX(bank, source)])
#define IS_PERFORMED(bank) (!emptying[INBOX(bank, NEXT)] && !emptying[INBOX(bank, PREVIOUS)])

inline take(wanted, bank, source) {
    if
    :: wanted ->
        require(read_finds_own_call, slots[INBOX(bank, source)] == TAG);
#ifndef EMPTIES_IN_NEXT_CALL
        emptying[INBOX(EMPTIED(bank), source)] = true
#endif
    :: else
    fi
}

inline receive(bank, from_next, from_previous) {
    HAS_ARRIVED(from_next, bank, NEXT) && HAS_ARRIVED(from_previous, bank, PREVIOUS);
    take(from_next, bank, NEXT);
    take(from_previous, bank, PREVIOUS)
}

/* It waits for local stores only: the kernel's pushes may still be in flight. */
inline end_kernel() {
#if defined(STORES_OUTLIVE_KERNEL)
    skip;
#elif defined(TWO_SHOT)
    IS_PERFORMED(EMPTIED(USED_BANK)) && IS_PERFORMED(EMPTIED(GATHER_BANK));
#else
    IS_PERFORMED(EMPTIED(USED_BANK));
#endif
    calls = (calls + 1) % COUNTS;
    owners = 0
}

active [RANKS] proctype thread() {
    byte calls, owners;
    do
    :: atomic {
            begin_call(owners);
            scatter(SCATTER_BANK, TAG)
        };
        if
        :: owners == 0 ->
#ifdef COUNT_CALLS_SAT_OUT
            calls = (calls + 1) % COUNTS
#else
            skip
#endif
        :: else ->
#ifdef TWO_SHOT
            d_step {
                receive(SCATTER_BANK, IS_OWNER(rank), IS_OWNER(rank));
                push_to_all(IS_OWNER(rank), GATHER_BANK, TAG)
            };
            d_step { receive(GATHER_BANK, IS_OWNER(NEXT), IS_OWNER(PREVIOUS)) };
#else
#ifdef EMPTIES_IN_NEXT_CALL
            /* Performed at any time until the end, so this covers emptying after the polls too. */
            d_step {
                emptying[INBOX(EMPTIED(USED_BANK), NEXT)] = true;
                emptying[INBOX(EMPTIED(USED_BANK), PREVIOUS)] = true
            };
#endif
            d_step { receive(SCATTER_BANK, true, true) };
#endif
            d_step { end_kernel() }
        fi
    od
}

#define OWN_SLOT (_pid - RANKS)

active [SLOTS] proctype memory() {
end:
    do
    :: d_step { land(OWN_SLOT) }
    :: d_step {
            emptying[OWN_SLOT];
            slots[OWN_SLOT] = EMPTY;
            emptying[OWN_SLOT] = false
        }
    od
}
