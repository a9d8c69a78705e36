#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/standin/nccl/comm.h"

LAMPREY_PRINTF(5)
static void logger(int level, unsigned long subsystems, const char *file, int line,
                   const char *format, ...) {
    (void)level, (void)subsystems, (void)file, (void)line;
    if (getenv("NCCL_DEBUG") == NULL)
        return;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "NCCL INFO %s\n", text);
}

void tuner_load(ncclComm_t comm, size_t nodes) {
    const char *name = getenv("NCCL_TUNER_PLUGIN");
    if (name == NULL)
        return;
    char file[256];
    snprintf(file, sizeof file, name[0] == '/' ? "%s" : "libnccl-tuner-%s.so", name);
    comm->tuner_library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    REQUIRE(comm->tuner_library != NULL, "%s", dlerror());
    int version;
    ncclGetVersion(&version);
    if (version < 22803) {
        comm->old_tuner = dlsym(comm->tuner_library, "ncclTunerPlugin_v4");
        MUST(comm->old_tuner->init((size_t)comm->ranks, nodes, logger, &comm->tuner_context));
        return;
    }
    comm->tuner =
        dlsym(comm->tuner_library, version < 23000 ? "ncclTunerPlugin_v5" : "ncclTunerPlugin_v6");
    MUST(comm->tuner->init(&comm->tuner_context, comm->id, (size_t)comm->ranks, nodes, logger, NULL,
                           NULL));
}

ncclResult_t tuner_consult(const struct ncclComm *comm) {
    if (comm->old_tuner != NULL)
        return comm->old_tuner->get_coll_info(comm->tuner_context, NCCL_ABI_ALL_REDUCE, 0, 1, NULL,
                                              0, 0, 0, NULL);
    return comm->tuner == NULL
               ? ncclSuccess
               : comm->tuner->get_coll_info(comm->tuner_context, NCCL_ABI_ALL_REDUCE, 0, 1, NULL, 0,
                                            0, 0, NULL);
}

void tuner_unload(ncclComm_t comm) {
    if (comm->old_tuner != NULL)
        MUST(comm->old_tuner->finalize(comm->tuner_context));
    if (comm->tuner == NULL)
        return;
    MUST(comm->tuner->finalize(comm->tuner_context));
    dlclose(comm->tuner_library);
}
