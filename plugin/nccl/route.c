/* Sends each call of an export to our wrapper, or to the NCCL that its caller expects. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/hook/objects.h"
#include "plugin/nccl/api.h"
#include "plugin/nccl/export.h"
#include "plugin/nccl/intercept.h"
#include "plugin/nccl/library.h"

/* For callers in one range of code. Never changed or freed once it is listed. */
struct lamprey_route {
    struct lamprey_route *next;
    struct lamprey_range callers;
    void *target;
};

static ncclResult_t refuse(void) {
    return ncclInvalidUsage;
}

static const char *explain(void) {
    return "Lamprey cannot find this function in the real NCCL; see its line on stderr";
}

static void *refusal_for(const char *name) {
    if (lamprey_report_is_new(name))
        lamprey_report("%s was called, but no NCCL that has it is loaded", name);
    /* The program's handling of the error calls these two next. */
    const bool returns_text =
        strstr(name, "GetErrorString") != NULL || strstr(name, "GetLastError") != NULL;
    return returns_text ? (void *)explain : (void *)refuse;
}

static void *choose_target(const struct lamprey_export *export, const void *caller) {
    /* NCCL calls some of its own exports, and must get neither a wrapper nor another copy. */
    if (lamprey_library_is_nccl(caller))
        return lamprey_symbol_in(caller, export->name);
    /* So does a call that it makes last, which looks as if it came from us. */
    if (lamprey_in_same_object(caller, (void *)choose_target))
        return lamprey_symbol_in(lamprey_intercept_adopted(), export->name);

    const bool is_in_shim = !lamprey_in_same_object(export, (void *)choose_target);
    void *next = is_in_shim ? NULL : lamprey_library_past_interposer(caller, export->name);
    if (next != NULL)
        return next;
    void *original = is_in_shim ? NULL : lamprey_library_expected_by(caller, export->name);
    if (original == NULL)
        original = lamprey_symbol_in(lamprey_library_default(caller), export->name);
    void *wrapper = original != NULL ? lamprey_intercept_wrapper(original, export->name) : NULL;
    return wrapper != NULL ? wrapper : original;
}

static void *add_route(struct lamprey_export *export, const void *caller) {
    void *target = choose_target(export, caller);
    if (target == NULL)
        return refusal_for(export->name);
    lamprey_object_pin(target);
    /* Or another library could be loaded in its place, and inherit the route. */
    lamprey_object_pin(caller);
    struct lamprey_route *route = malloc(sizeof *route);
    if (route == NULL)
        return target;
    *route = (struct lamprey_route){.callers = lamprey_range_around(caller), .target = target};
    /* Publishes the route to the load in lamprey_route. */
    while (!atomic_compare_exchange_weak(&export->routes, &route->next, route))
        continue;
    return target;
}

void *lamprey_route(struct lamprey_export *export, const void *caller) {
    /* Pairs with the swap in add_route. */
    for (const struct lamprey_route *route = atomic_load(&export->routes); route != NULL;
         route = route->next)
        if ((uintptr_t)caller - route->callers.start < route->callers.bytes)
            return route->target;
    return add_route(export, caller);
}
