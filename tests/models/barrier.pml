/*
 * Buffer reuse in kernels/barrier_one_shot.cuh or, with TWO_SHOT, kernels/barrier_two_shot.cuh.
 * A rank's block acts as one thread, since its block barriers enclose each release and acquire.
 * The kernels clear nothing. Here a read leaves its slot EMPTY, to mark that it may be overwritten.
 *
 * Defects:
 *   SINGLE_BANK  one-shot never changes bank, or two-shot's phases share one
 *   NO_RELEASE   a flag can overtake the pushes before it
 *   NO_ACQUIRE   the reads come before the wait
 *   IGNORE_WRAP  a wait compares steps as unsigned numbers
 *   EXACT_STEP   a wait does not accept a peer that is a step ahead
 */
#define BANKS 2
#include "kernel.pml"

/* Steps wrap here, in place of 2^32. */
#define STEPS 4
#define AFTER(step) (((step) + 1) % STEPS)

#if defined(IGNORE_WRAP)
#define HAS_REACHED(flag) ((flag) >= step)
#elif defined(EXACT_STEP)
#define HAS_REACHED(flag) ((flag) == step)
#else
#define HAS_REACHED(flag) (((flag) - step + STEPS) % STEPS < STEPS / 2)
#endif

/* Two-shot takes two steps for each call, so this gives each of its phases one bank. */
#ifdef SINGLE_BANK
#define BANK 0
#else
#define BANK ((step + 1) % BANKS)
#endif
#define TAG_OF(step) ((step) + 1)
#define TAG TAG_OF(step)

#define LINKS (RANKS * (RANKS - 1))
#define LINK(reader, source) (SLOT(reader, 0, source) / BANKS)

/* The last step that a source has stored to a flag, and the last that has landed there. */
byte released[LINKS];
byte arrived[LINKS];

inline read(wanted, source) {
    if
    :: wanted ->
        require(read_finds_own_call, slots[INBOX(BANK, source)] == TAG);
        slots[INBOX(BANK, source)] = EMPTY
    :: else
    fi
}

#define HAS_MET(peer) HAS_REACHED(arrived[LINK(rank, peer)])

inline release() {
    released[LINK(NEXT, rank)] = step;
    released[LINK(PREVIOUS, rank)] = step
}

/* The wait of a barrier, and the reads that follow it. */
inline acquire_and_read(from_next, from_previous) {
#ifndef NO_ACQUIRE
    HAS_MET(NEXT) && HAS_MET(PREVIOUS);
#endif
    d_step {
        read(from_next, NEXT);
        read(from_previous, PREVIOUS)
    }
#ifdef NO_ACQUIRE
    HAS_MET(NEXT) && HAS_MET(PREVIOUS)
#endif
}

active [RANKS] proctype block() {
    byte step, owners;
    do
    :: atomic {
            begin_call(owners);
            step = AFTER(step);
            scatter(BANK, TAG);
            release()
        };
        acquire_and_read(IS_OWNER(rank), IS_OWNER(rank));
#ifdef TWO_SHOT
        d_step {
            step = AFTER(step);
            push_to_all(IS_OWNER(rank), BANK, TAG);
            release()
        };
        acquire_and_read(IS_OWNER(NEXT), IS_OWNER(PREVIOUS))
#endif
    od
}

#define OWN_LINK (_pid - RANKS)
#define OWN_SLOT(bank) (OWN_LINK * BANKS + (bank))
#define NEXT_FLAG AFTER(arrived[OWN_LINK])

#ifdef NO_RELEASE
#define HOLDS_BACK(bank) false
#else
#define HOLDS_BACK(bank) (in_flight[OWN_SLOT(bank)] == TAG_OF(NEXT_FLAG))
#endif

/* Stores to one flag land in order, and each after the pushes that it releases. */
active [LINKS] proctype link() {
end:
    do
    :: d_step { land(OWN_SLOT(0)) }
    :: d_step { land(OWN_SLOT(1)) }
    :: d_step {
            arrived[OWN_LINK] != released[OWN_LINK] && !HOLDS_BACK(0) && !HOLDS_BACK(1);
            arrived[OWN_LINK] = NEXT_FLAG
        }
    od
}
