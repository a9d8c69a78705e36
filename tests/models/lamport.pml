/*
 * Buffer reuse in kernels/lamport_one_shot.cuh or, with TWO_SHOT, kernels/lamport_two_shot.cuh.
 *
 * Defects:
 *   SINGLE_BANK            every call uses the same bank
 *   EMPTY_WRONG_BANK       a reader empties the other bank's slots
 *   COUNT_CALLS_SAT_OUT    a thread changes bank also in calls in which it has no pack
 *   STORES_OUTLIVE_KERNEL  the assumption of docs/protocols.md does not hold
 */
#ifdef TWO_SHOT
#define BANKS 3
#else
#define BANKS 2
#endif
#include "kernel.pml"

/* The count of calls wraps here. It is more than the banks, so that tags tell n from n + 2. */
#define COUNTS 4
#define TAG (calls + 1)

#ifdef SINGLE_BANK
#define SCATTER_BANK 0
#else
#define SCATTER_BANK (calls % 2)
#endif
#define GATHER_BANK 2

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
        emptying[INBOX(EMPTIED(bank), source)] = true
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
    IS_PERFORMED(EMPTIED(SCATTER_BANK)) && IS_PERFORMED(EMPTIED(GATHER_BANK));
#else
    IS_PERFORMED(EMPTIED(SCATTER_BANK));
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
