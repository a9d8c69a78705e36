/*
 * What the staged kernels' models share: the calls' sizes, and the slots that pushes travel to.
 * A model sets BANKS first. A rank's process stands for one thread of its kernels.
 */
#include "calls.pml"

/*
 * A call's size, as one thread sees it: the ranks below `owners` reduce a pack at this thread's
 * offset. One-shot is a first phase in which all ranks do, or none.
 */
#define IS_OWNER(who) ((who) < owners)

inline choose_call(size) {
    if
    :: size = 0
#ifdef TWO_SHOT
    :: size = 1
    :: size = 2
#endif
    :: size = RANKS
    fi
}

#define SLOTS (RANKS * (RANKS - 1) * BANKS)
#define SLOT(reader, bank, source) \
    (((reader) * (RANKS - 1) + ((source) - (reader) + RANKS - 1) % RANKS) * BANKS + (bank))
#define INBOX(bank, source) SLOT(rank, bank, source)

/* Any other value is a tag, which tells the call that pushed it. */
#define EMPTY 0

byte slots[SLOTS];
byte in_flight[SLOTS];

hidden byte push_finds_slot_free, read_finds_own_call;

inline push(wanted, peer, bank, tag) {
    if
    :: wanted ->
        require(push_finds_slot_free, in_flight[SLOT(peer, bank, rank)] == EMPTY);
        in_flight[SLOT(peer, bank, rank)] = tag
    :: else
    fi
}

inline scatter(bank, tag) {
    push(IS_OWNER(NEXT), NEXT, bank, tag);
    push(IS_OWNER(PREVIOUS), PREVIOUS, bank, tag)
}

inline push_to_all(wanted, bank, tag) {
    push(wanted, NEXT, bank, tag);
    push(wanted, PREVIOUS, bank, tag)
}

/* Each slot has a process that does this, so pushes land at any time and in any order. */
inline land(slot) {
    in_flight[slot] != EMPTY;
    require(push_finds_slot_free, slots[slot] == EMPTY);
    slots[slot] = in_flight[slot];
    in_flight[slot] = EMPTY
}
