#include "plugin/nccl/registry.h"

#include "plugin/nccl/api.h"

enum {
    FIRST_VERSION_WITH_HASH = 23200,
    /* Well above the size of NCCL's communicator. */
    LARGEST_SLOT_OFFSET = 64 << 20,
};

/* ncclCommProperties_t of NCCL 2.32, as far as we read it. */
struct properties {
    size_t size;
    unsigned magic;
    unsigned version;
    int32_t unread[9];
    uint64_t comm_hash;
    char later_fields[88];
};

/* What NCCL says about a handle. */
struct identity {
    int rank;
    int ranks;
    int device;
    bool has_id;
    uint64_t id;
};

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static struct lamprey_comm *comms;
static bool is_incomplete;

void lamprey_registry_add(struct lamprey_comm *comm) {
    pthread_rwlock_wrlock(&lock);
    if (comm != NULL) {
        comm->next = comms;
        comms = comm;
    } else {
        is_incomplete = true;
    }
    pthread_rwlock_unlock(&lock);
}

void lamprey_registry_remove(struct lamprey_comm *comm) {
    pthread_rwlock_wrlock(&lock);
    for (struct lamprey_comm **link = &comms; *link != NULL; link = &(*link)->next) {
        if (*link == comm) {
            *link = comm->next;
            break;
        }
    }
    pthread_rwlock_unlock(&lock);
}

static bool identify(ncclComm_t handle, struct identity *identity) {
    /* Asked first, since the other queries log a warning about a communicator that is not ready. */
    ncclResult_t state;
    int version;
    if (lamprey_nccl.CommGetAsyncError(handle, &state) != ncclSuccess || state != ncclSuccess ||
        lamprey_nccl.CommUserRank(handle, &identity->rank) != ncclSuccess ||
        lamprey_nccl.CommCount(handle, &identity->ranks) != ncclSuccess ||
        lamprey_nccl.CommCuDevice(handle, &identity->device) != ncclSuccess ||
        lamprey_nccl.GetVersion(&version) != ncclSuccess)
        return false;

    struct properties properties = {
        .size = sizeof properties, .magic = 0xcafebeef, .version = FIRST_VERSION_WITH_HASH};
    identity->has_id = version >= FIRST_VERSION_WITH_HASH &&
                       lamprey_nccl.CommQueryProperties != NULL &&
                       lamprey_nccl.CommQueryProperties(handle, &properties) == ncclSuccess;
    identity->id = properties.comm_hash;
    return true;
}

static bool could_be(const struct lamprey_comm *comm, const struct identity *identity) {
    return comm->handle == NULL && comm->ranks == identity->ranks &&
           (comm->device < 0 || comm->device == identity->device) &&
           (!identity->has_id || comm->id == identity->id);
}

/*
 * Tuner init never sees the handle, but its context slot lies inside NCCL's communicator. Every
 * ready communicator has an entry, so the nearest slot above a handle is its own. Where NCCL gives
 * the id, that decides, and the slot only tells apart ranks of one process.
 */
static struct lamprey_comm *match(ncclComm_t handle, const struct identity *identity) {
    struct lamprey_comm *nearest = NULL;
    uintptr_t least = identity->has_id ? UINTPTR_MAX : LARGEST_SLOT_OFFSET;
    for (struct lamprey_comm *comm = comms; comm != NULL; comm = comm->next) {
        const uintptr_t offset = (uintptr_t)comm->context_slot - (uintptr_t)handle;
        if (offset <= least && (!identity->has_id || could_be(comm, identity))) {
            nearest = comm;
            least = offset;
        }
    }
    return !is_incomplete && nearest != NULL && could_be(nearest, identity) ? nearest : NULL;
}

static struct lamprey_comm *retain_bound(ncclComm_t handle) {
    struct lamprey_comm *comm = comms;
    while (comm != NULL && comm->handle != handle)
        comm = comm->next;
    if (comm != NULL)
        lamprey_comm_retain(comm);
    return comm;
}

struct lamprey_comm *lamprey_registry_find(ncclComm_t handle) {
    if (handle == NULL)
        return NULL;
    pthread_rwlock_rdlock(&lock);
    struct lamprey_comm *comm = retain_bound(handle);
    pthread_rwlock_unlock(&lock);

    struct identity identity;
    if (comm != NULL || !identify(handle, &identity))
        return comm;

    pthread_rwlock_wrlock(&lock);
    /* Another thread may have bound the handle meanwhile. */
    comm = retain_bound(handle);
    if (comm == NULL && (comm = match(handle, &identity)) != NULL) {
        comm->handle = handle;
        comm->rank = identity.rank;
        lamprey_comm_retain(comm);
    }
    pthread_rwlock_unlock(&lock);
    return comm;
}

size_t lamprey_registry_known_bytes(const struct lamprey_comm *comm) {
    const uintptr_t offset = (uintptr_t)comm->context_slot - (uintptr_t)comm->handle;
    return offset <= LARGEST_SLOT_OFFSET ? offset : 0;
}

bool lamprey_registry_is_empty(void) {
    pthread_rwlock_rdlock(&lock);
    const bool is_empty = comms == NULL;
    pthread_rwlock_unlock(&lock);
    return is_empty;
}

static void visit_and_unlock(lamprey_visitor *visit, void *context) {
    for (struct lamprey_comm *comm = comms; comm != NULL; comm = comm->next)
        visit(comm, context);
    pthread_rwlock_unlock(&lock);
}

void lamprey_registry_visit(lamprey_visitor *visit, void *context) {
    pthread_rwlock_rdlock(&lock);
    visit_and_unlock(visit, context);
}

void lamprey_registry_try_visit(lamprey_visitor *visit, void *context) {
    if (pthread_rwlock_tryrdlock(&lock) == 0)
        visit_and_unlock(visit, context);
}
