#include "plugin/nccl/intercept.h"

#include <dlfcn.h>
#include <pthread.h>

#include "plugin/hook/rebind.h"
#include "plugin/nccl/api.h"
#include "plugin/nccl/enqueue.h"

struct lamprey_nccl_api lamprey_nccl;

/* Looks in the library alone: a statically linked NCCL must not lead us to another copy. */
static void *find_in(void *handle, const void *inside_nccl, const char *name) {
    void *function = dlsym(handle, name);
    return lamprey_in_same_object(function, inside_nccl) ? function : NULL;
}

static bool resolve(const void *inside_nccl, struct lamprey_nccl_api *api) {
    Dl_info library;
    if (dladdr(inside_nccl, &library) == 0)
        return false;
    /* Never closed, since the wrappers forward to it for the life of the process. */
    void *handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (handle == NULL)
        return false;
#define RESOLVE(name, parameters, arguments)                                                       \
    *(void **)&api->name = find_in(handle, inside_nccl, "nccl" #name);
    LAMPREY_FUNCTIONS(RESOLVE)
    return api->AllReduce != NULL && api->GroupStart != NULL && api->GroupEnd != NULL &&
           api->CommGetAsyncError != NULL && api->GetVersion != NULL && api->CommCount != NULL &&
           api->CommUserRank != NULL && api->CommCuDevice != NULL;
}

/* Each cohort enters through its own wrappers. The last takes all the rest, and is not served. */
#define COHORTS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)

#define DEFINE_ENTRANCE(cohort)                                                                    \
    static ncclResult_t configured_##cohort(LAMPREY_BUFFERS, ncclRedOp_t op, ncclComm_t comm,      \
                                            cudaStream_t stream, const void *config) {             \
        const struct lamprey_request request = {input, output, count, type, op, comm, stream};     \
        return lamprey_enqueue_all_reduce(&request, config, cohort);                               \
    }                                                                                              \
    static ncclResult_t plain_##cohort(LAMPREY_BUFFERS, ncclRedOp_t op, ncclComm_t comm,           \
                                       cudaStream_t stream) {                                      \
        return configured_##cohort(input, output, count, type, op, comm, stream, NULL);            \
    }
COHORTS(DEFINE_ENTRANCE)

#define ENTRANCE_ROW(cohort) {(void *)plain_##cohort, (void *)configured_##cohort},
static const struct entrance {
    void *plain;
    void *configured;
} entrances[] = {COHORTS(ENTRANCE_ROW)};

enum { LAST_COHORT = sizeof entrances / sizeof entrances[0] - 1 };

static size_t rebind_new_objects(const struct entrance *entrance) {
#define REBINDING(name, parameters, arguments)                                                     \
    {"nccl" #name, (void *)lamprey_nccl.name, (void *)lamprey_wrap_##name},
    const struct lamprey_rebinding table[] = {
        {"ncclAllReduce", (void *)lamprey_nccl.AllReduce, entrance->plain},
        {"ncclAllReduceConfig", (void *)lamprey_nccl.AllReduceConfig, entrance->configured},
        LAMPREY_WRAPPED_CALLS(REBINDING)};
    return lamprey_rebind(table, sizeof table / sizeof table[0]);
}

bool lamprey_intercept(const void *inside_nccl, int *cohorts, struct lamprey_reason *why) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int next_cohort;

    struct lamprey_nccl_api api;
    if (!resolve(inside_nccl, &api))
        return lamprey_refuse(why, "NCCL is linked statically, so its calls cannot be taken over");

    pthread_mutex_lock(&lock);
    /* The wrappers can forward to one NCCL only: the first that asks. */
    if (lamprey_nccl.AllReduce == NULL)
        lamprey_nccl = api;
    const bool is_ours = lamprey_nccl.AllReduce == api.AllReduce;
    if (is_ours && rebind_new_objects(&entrances[next_cohort]) > 0 && next_cohort < LAST_COHORT)
        next_cohort++;
    *cohorts = next_cohort;
    pthread_mutex_unlock(&lock);
    return is_ours || lamprey_refuse(why, "it belongs to a second copy of NCCL in this process");
}
