/* The way in through LD_PRELOAD: the calls that we wrap, under NCCL's names. */
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/hook/objects.h"
#include "plugin/nccl/api.h"
#include "plugin/nccl/chain.h"
#include "plugin/nccl/export.h"
#include "plugin/nccl/plugins.h"

#define EXPORT_CALL(name, parameters, arguments) LAMPREY_EXPORT(nccl##name)
LAMPREY_SERVED_CALLS(EXPORT_CALL)
LAMPREY_WRAPPED_CALLS(EXPORT_CALL)

static bool names_us(const char *tuner) {
    struct lamprey_reason unused;
    void *library = lamprey_plugin_open("tuner", tuner, true, &unused);
    if (library == NULL)
        return false;
    const bool is_ours = dlsym(library, "lamprey_route") != NULL;
    dlclose(library);
    return is_ours;
}

void lamprey_nominate(void) {
    /* Bash has a setenv of its own, which must not run before its main. */
    __typeof__(setenv) *set = (__typeof__(setenv) *)lamprey_symbol_of(LIBC_SO, "setenv");
    const char *tuner = getenv("NCCL_TUNER_PLUGIN");
    const bool is_set = tuner != NULL && tuner[0] != '\0';
    if (set == NULL || (is_set && names_us(tuner)))
        return;
    if (is_set)
        set("LAMPREY_NEXT_TUNER", tuner, 0);

    /* A path also serves child processes that have not loaded us yet. */
    Dl_info self;
    char path[PATH_MAX];
    const bool has_path = dladdr((void *)names_us, &self) != 0 &&
                          realpath(self.dli_fname, path) != NULL &&
                          strlen(path) <= LAMPREY_LONGEST_TUNER_NAME;
    set("NCCL_TUNER_PLUGIN", has_path ? path : LAMPREY_TUNER_NAME, 1);
}

/* Only a preloaded library is in the program's own scope this early. NCCL loads us outside it. */
__attribute__((constructor)) static void nominate_if_preloaded(void) {
    if (lamprey_symbol_of("", "lamprey_route") != NULL)
        lamprey_nominate();
    /* The program's first dlerror must not be about our look-ups. */
    dlerror();
}
