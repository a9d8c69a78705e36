#include "plugin/nccl/plugins.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void *lamprey_plugin_open(const char *kind, const char *name, bool only_if_loaded,
                          struct lamprey_reason *why) {
    const int mode = RTLD_NOW | RTLD_LOCAL | (only_if_loaded ? RTLD_NOLOAD : 0);
    const bool is_named = name[0] != '\0';
    void *library = NULL;
    if (is_named)
        library = dlopen(strcasecmp(name, "STATIC_PLUGIN") == 0 ? NULL : name, mode);
    if (library == NULL && strchr(name, '/') == NULL && strstr(name, ".so") == NULL) {
        char file[PATH_MAX];
        snprintf(file, sizeof file, "libnccl-%s%s%s.so", kind, is_named ? "-" : "", name);
        library = dlopen(file, mode);
    }
    if (library == NULL) {
        const char *error = dlerror();
        lamprey_refuse(why, "%s", error != NULL ? error : "it is not loaded");
    }
    return library;
}

void *lamprey_plugin_open_net(void) {
    const char *setting = getenv("NCCL_NET_PLUGIN");
    char list[PATH_MAX];
    snprintf(list, sizeof list, "%s", setting != NULL ? setting : "");
    /* NCCL loads them in turn until one works, and looks for a tuner in the last that it loaded. */
    void *last = NULL;
    for (char *rest = list; rest != NULL;) {
        struct lamprey_reason unused;
        void *library = lamprey_plugin_open("net", strsep(&rest, ","), true, &unused);
        if (library != NULL && last != NULL)
            dlclose(last);
        last = library != NULL ? library : last;
    }
    return last;
}
