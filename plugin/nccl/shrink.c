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
    /* A sum, since ranks may list the same set in different orders. Each term is hashed twice,
     * because one round of FNV is so nearly linear that {0, 3} and {1, 2} could collide. */
    for (int i = 0; i < count; i++) {
        const uint64_t once = lamprey_hash(LAMPREY_HASH_SEED, &excluded[i], sizeof excluded[i]);
        note->key += lamprey_hash(LAMPREY_HASH_SEED, &once, sizeof once);
    }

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
