#include "plugin/nccl/shrink.h"

#include <stdlib.h>

#include "plugin/core/hash.h"

struct note {
    struct note *next;
    int device;
    int ranks;
    uint64_t key;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct note *notes; /* oldest first */

bool lamprey_shrink_leave_note(const struct lamprey_comm *parent, const int *excluded, int count) {
    struct note *note = malloc(sizeof *note);
    if (note == NULL)
        return false;
    *note = (struct note){.device = parent->device, .ranks = parent->ranks - count};
    /* Ranks may list the same set in different orders. */
    for (int rank = 0; rank < parent->ranks; rank++)
        for (int i = 0; i < count; i++)
            if (excluded[i] == rank)
                note->key = lamprey_hash_word(note->key, (uint64_t)rank + 1);

    pthread_mutex_lock(&lock);
    struct note **end = &notes;
    while (*end != NULL)
        end = &(*end)->next;
    *end = note;
    pthread_mutex_unlock(&lock);
    return true;
}

uint64_t lamprey_shrink_take_note(int device, int ranks) {
    pthread_mutex_lock(&lock);
    struct note **link = &notes;
    while (*link != NULL && ((*link)->device != device || (*link)->ranks != ranks))
        link = &(*link)->next;
    struct note *note = *link;
    if (note != NULL)
        *link = note->next;
    pthread_mutex_unlock(&lock);

    const uint64_t key = note != NULL ? note->key : 0;
    free(note);
    return key;
}
