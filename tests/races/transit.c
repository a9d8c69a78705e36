#include "tests/races/transit.h"

#include <stdlib.h>

#include "kernels/args.h"

enum { MOST_WORDS = 512 };

/* Only the thread whose turn it is touches these. */
static struct transit_word words[MOST_WORDS];
static size_t word_count;
static uint32_t arrivals[LAMPREY_MAX_RANKS];

/* Field by field, since ThreadSanitizer would intercept a call of memcpy. */
static void copy(struct transit_word *to, const struct transit_word *from) {
    to->store = from->store;
    to->address = from->address;
    to->value = from->value;
    to->source = from->source;
    to->owner = from->owner;
}

static void land(size_t index) {
    words[index].store(words[index].address, words[index].value);
    transit_count_arrival(words[index].owner);
    copy(&words[index], &words[--word_count]);
}

void transit_send(const struct transit_word *word) {
    for (size_t index = word_count; index-- > 0;)
        if (words[index].address == word->address && words[index].source == word->source)
            land(index);
    if (word_count == MOST_WORDS)
        transit_land(MOST_WORDS / 2);
    copy(&words[word_count++], word);
}

size_t transit_words(void) {
    return word_count;
}

void transit_land(size_t count) {
    for (; count > 0 && word_count > 0; count--)
        land((size_t)lrand48() % word_count);
}

void transit_land_local(uint32_t rank) {
    for (size_t index = word_count; index-- > 0;)
        if (words[index].source == rank && words[index].owner == rank)
            land(index);
}

const uint32_t *transit_arrivals(uint32_t rank) {
    return &arrivals[rank];
}

void transit_count_arrival(uint32_t rank) {
    arrivals[rank]++;
}
