#include "plugin/nccl/intercept.h"

#include <pthread.h>
#include <string.h>

#include "plugin/hook/objects.h"
#include "plugin/hook/rebind.h"
#include "plugin/nccl/api.h"
#include "plugin/nccl/enqueue.h"

struct lamprey_nccl_api lamprey_nccl;

/* Never held around a call into the dynamic linker, whose lock an export's caller may hold. */
static pthread_mutex_t adoption_lock = PTHREAD_MUTEX_INITIALIZER;

/* Whatever holds a static NCCL may export it too, but its own calls pass no import. */
static bool is_library_of_its_own(const void *inside_nccl) {
    struct dl_phdr_info object;
    return lamprey_object_at(inside_nccl, &object) &&
           strstr(basename(object.dlpi_name), "nccl") != NULL;
}

static bool resolve(const void *inside_nccl, struct lamprey_nccl_api *api) {
    if (!is_library_of_its_own(inside_nccl))
        return false;
#define RESOLVE(name, parameters, arguments)                                                       \
    *(void **)&api->name = lamprey_symbol_in(inside_nccl, "nccl" #name);
    LAMPREY_FUNCTIONS(RESOLVE)
    return api->AllReduce != NULL && api->GroupStart != NULL && api->GroupEnd != NULL &&
           api->CommGetAsyncError != NULL && api->GetVersion != NULL && api->CommCount != NULL &&
           api->CommUserRank != NULL && api->CommCuDevice != NULL;
}

static bool adopt(const struct lamprey_nccl_api *api) {
    pthread_mutex_lock(&adoption_lock);
    const bool is_first = lamprey_nccl.AllReduce == NULL;
    if (is_first)
        lamprey_nccl = *api;
    const bool is_ours = lamprey_nccl.AllReduce == api->AllReduce;
    pthread_mutex_unlock(&adoption_lock);
    if (is_first)
        lamprey_object_pin((void *)api->AllReduce);
    return is_ours;
}

const void *lamprey_intercept_adopted(void) {
    pthread_mutex_lock(&adoption_lock);
    const void *inside = (void *)lamprey_nccl.AllReduce;
    pthread_mutex_unlock(&adoption_lock);
    return inside;
}

#define DEFINE_ENTRANCE(name, cohort)                                                              \
    static ncclResult_t configured_##name(LAMPREY_BUFFERS, ncclRedOp_t op, ncclComm_t comm,        \
                                          cudaStream_t stream, const void *config) {               \
        struct lamprey_request request = {.input = input,                                          \
                                          .output = output,                                        \
                                          .count = count,                                          \
                                          .type = type,                                            \
                                          .op = op,                                                \
                                          .handle = comm,                                          \
                                          .stream = stream};                                       \
        return lamprey_enqueue_all_reduce(&request, config, cohort);                               \
    }                                                                                              \
    static ncclResult_t plain_##name(LAMPREY_BUFFERS, ncclRedOp_t op, ncclComm_t comm,             \
                                     cudaStream_t stream) {                                        \
        return configured_##name(input, output, count, type, op, comm, stream, NULL);              \
    }

/* Our exports reach a library whenever it is loaded, so their callers come before every cohort. */
DEFINE_ENTRANCE(exported, -1)

/* Each cohort enters through its own wrappers. The last takes all the rest, and is not served. */
#define COHORTS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define DEFINE_COHORT(cohort) DEFINE_ENTRANCE(cohort, cohort)
COHORTS(DEFINE_COHORT)

#define ENTRANCE_ROW(cohort) {(void *)plain_##cohort, (void *)configured_##cohort},
static const struct entrance {
    void *plain;
    void *configured;
} entrances[] = {COHORTS(ENTRANCE_ROW)};

enum { LAST_COHORT = sizeof entrances / sizeof entrances[0] - 1 };

#define REBINDING(name, parameters, arguments)                                                     \
    {"nccl" #name, (void *)lamprey_nccl.name, (void *)lamprey_wrap_##name},
#define REBINDINGS(plain, configured)                                                              \
    {"ncclAllReduce", (void *)lamprey_nccl.AllReduce, (void *)(plain)},                            \
        {"ncclAllReduceConfig", (void *)lamprey_nccl.AllReduceConfig, (void *)(configured)},       \
        LAMPREY_WRAPPED_CALLS(REBINDING)

static size_t rebind_new_objects(const struct entrance *entrance) {
    const struct lamprey_rebinding table[] = {REBINDINGS(entrance->plain, entrance->configured)};
    return lamprey_rebind(table, sizeof table / sizeof table[0]);
}

bool lamprey_intercept(const void *inside_nccl, int *cohorts, struct lamprey_reason *why) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int next_cohort;

    struct lamprey_nccl_api api;
    if (!resolve(inside_nccl, &api))
        return lamprey_refuse(why, "NCCL is linked statically, so its calls cannot be taken over");
    if (!adopt(&api))
        return lamprey_refuse(why, "it belongs to a second copy of NCCL in this process");

    pthread_mutex_lock(&lock);
    if (rebind_new_objects(&entrances[next_cohort]) > 0 && next_cohort < LAST_COHORT)
        next_cohort++;
    *cohorts = next_cohort;
    pthread_mutex_unlock(&lock);
    return true;
}

void *lamprey_intercept_wrapper(const void *original, const char *name) {
    struct lamprey_nccl_api api;
    int version;
    if (!resolve(original, &api) || api.GetVersion(&version) != ncclSuccess ||
        version < LAMPREY_FIRST_NCCL_SERVED || !adopt(&api))
        return NULL;
    const struct lamprey_rebinding table[] = {REBINDINGS(plain_exported, configured_exported)};
    for (size_t i = 0; i < sizeof table / sizeof table[0]; i++)
        if (strcmp(table[i].name, name) == 0)
            return table[i].replacement;
    return NULL;
}
