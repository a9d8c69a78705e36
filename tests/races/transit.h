/*
 * Relaxed stores that have been issued and not yet performed. They land in any order, except that
 * a rank's stores to one word keep theirs. Like the schedule, it is hidden from ThreadSanitizer.
 */
#ifndef LAMPREY_TESTS_RACES_TRANSIT_H
#define LAMPREY_TESTS_RACES_TRANSIT_H

#include <stddef.h>
#include <stdint.h>

struct transit_word {
    void (*store)(uint64_t address, uint64_t value); /* performs it */
    uint64_t address;
    uint64_t value;
    uint32_t source; /* the rank that issued it */
    uint32_t owner;  /* the rank whose memory it goes to */
};

void transit_send(const struct transit_word *word);
size_t transit_words(void);

/* Up to `count` words, chosen at random. */
void transit_land(size_t count);

/* All of a rank's stores to its own memory. */
void transit_land_local(uint32_t rank);

/* Counts the stores that a rank's polls could notice. */
const uint32_t *transit_arrivals(uint32_t rank);

/* For a store that went another way. */
void transit_count_arrival(uint32_t rank);

#endif
