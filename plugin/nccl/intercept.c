#include "plugin/nccl/intercept.h"

#include <dlfcn.h>
#include <pthread.h>

#include "plugin/hook/rebind.h"
#include "plugin/nccl/api.h"

struct lamprey_nccl_api lamprey_nccl;

/* Looks in the library alone: a statically linked NCCL must not lead us to another copy. */
static void *find_in(void *handle, const Dl_info *library, const char *name) {
    Dl_info home;
    void *function = dlsym(handle, name);
    return function != NULL && dladdr(function, &home) != 0 && home.dli_fbase == library->dli_fbase
               ? function
               : NULL;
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
    *(void **)&api->name = find_in(handle, &library, "nccl" #name);
    LAMPREY_WRAPPED_CALLS(RESOLVE)
    LAMPREY_QUERIES(RESOLVE)
    return api->AllReduce != NULL && api->GroupStart != NULL && api->GroupEnd != NULL &&
           api->CommGetAsyncError != NULL && api->GetVersion != NULL && api->CommCount != NULL &&
           api->CommUserRank != NULL && api->CommCuDevice != NULL;
}

/* The wrappers can forward to one NCCL only: the first that asks. */
static bool adopt(const struct lamprey_nccl_api *api) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (lamprey_nccl.AllReduce == NULL)
        lamprey_nccl = *api;
    const bool adopted = lamprey_nccl.AllReduce == api->AllReduce;
    pthread_mutex_unlock(&lock);
    return adopted;
}

bool lamprey_intercept(const void *inside_nccl, struct lamprey_reason *why) {
    struct lamprey_nccl_api api;
    if (!resolve(inside_nccl, &api))
        return lamprey_refuse(why, "NCCL is linked statically, so its calls cannot be taken over");
    if (!adopt(&api))
        return lamprey_refuse(why, "it belongs to a second copy of NCCL in this process");

#define REBINDING(name, parameters, arguments)                                                     \
    {"nccl" #name, (void *)api.name, (void *)lamprey_wrap_##name},
    const struct lamprey_rebinding table[] = {LAMPREY_WRAPPED_CALLS(REBINDING)};
    lamprey_rebind(table, sizeof table / sizeof table[0]);
    return true;
}
