#include "plugin/nccl/environment.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Reads a number as NCCL does: in any base, and the default if there is none. */
static long number_of(const char *name, long fallback) {
    const char *text = getenv(name);
    if (text == NULL)
        return fallback;
    char *end;
    const long value = strtol(text, &end, 0);
    return end != text ? value : fallback;
}

static bool is_p2p_disabled(void) {
    const char *level = getenv("NCCL_P2P_LEVEL");
    return number_of("NCCL_P2P_DISABLE", 0) == 1 || number_of("NCCL_P2P_LEVEL", -1) == 0 ||
           (level != NULL && strcasecmp(level, "LOC") == 0);
}

/* NCCL_ALGO holds lists divided by ';'. One without "collective:" covers every collective. */
static bool is_all_reduce_pinned(void) {
    static const char prefix[] = "allreduce:";
    for (const char *list = getenv("NCCL_ALGO"); list != NULL; list = strchr(list, ';')) {
        list += strspn(list, "; ");
        const size_t length = strcspn(list, ";");
        if (length > 0 &&
            (memchr(list, ':', length) == NULL || strncasecmp(list, prefix, strlen(prefix)) == 0))
            return true;
    }
    return false;
}

static bool are_arguments_checked(void) {
    const char *mode = getenv("NCCL_CHECK_MODE");
    return number_of("NCCL_CHECK_POINTERS", 0) == 1 ||
           (mode != NULL && strncasecmp(mode, "DEBUG", strlen("DEBUG")) == 0);
}

const char *lamprey_environment_objection(const struct lamprey_settings *settings) {
    if (is_p2p_disabled())
        return "NCCL_P2P_DISABLE or NCCL_P2P_LEVEL turns peer access off";
    /* It is pinned for sums that do not depend on the size, which ours then do not either. */
    if (is_all_reduce_pinned() && !settings->deterministic)
        return "NCCL_ALGO pins the all-reduce algorithm";
    if (number_of("NCCL_LAUNCH_ORDER_IMPLICIT", 0) != 0)
        return "NCCL_LAUNCH_ORDER_IMPLICIT asks for an order between communicators";
    if (are_arguments_checked())
        return "NCCL_CHECK_POINTERS or NCCL_CHECK_MODE asks NCCL to check every call";
    return NULL;
}

bool lamprey_environment_has_unique_ids(const struct lamprey_settings *settings) {
    return getenv("NCCL_COMM_ID") == NULL || settings->job != 0;
}

bool lamprey_environment_allows_graph_events(void) {
    return number_of("NCCL_GRAPH_MIXING_SUPPORT", 1) != 0;
}
