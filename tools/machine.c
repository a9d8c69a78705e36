/*
 * Describes this machine's GPUs and NCCL for the scripts, one "name value" pair a line: gpus, then
 * either why there are none, or driver, gpu, nccl (0 for none), nccl_file, and link2 to link8: the
 * worst link among that many ranks.
 */
#include <dlfcn.h>
#include <stdio.h>

#include "kernels/args.h"
#include "plugin/core/links.h"
#include "tools/support/gpu.h"
#include "tools/support/require.h"

static void print_nccl(void) {
    void *library = dlopen("libnccl.so.2", RTLD_LAZY);
    int (*get_version)(int *) =
        library != NULL ? (int (*)(int *))dlsym(library, "ncclGetVersion") : NULL;
    int version = 0;
    Dl_info file = {.dli_fname = ""};
    if (get_version != NULL) {
        get_version(&version);
        dladdr((void *)get_version, &file);
    }
    printf("nccl %d\nnccl_file %s\n", version, file.dli_fname);
}

static void print_links(int gpus) {
    CUuuid uuids[LAMPREY_MAX_RANKS];
    enum lamprey_link worst = LAMPREY_LINK_SAME_GPU;
    for (int ranks = 1; ranks <= LAMPREY_MAX_RANKS; ranks++) {
        CUdevice newest;
        MUST(cu.DeviceGet(&newest, (ranks - 1) % gpus));
        MUST(cu.DeviceGetUuid(&uuids[ranks - 1], newest));
        const enum lamprey_link link = lamprey_links_worst(newest, &uuids[ranks - 1], uuids, ranks);
        worst = link > worst ? link : worst;
        if (ranks > 1)
            printf("link%d %s\n", ranks, lamprey_link_names[worst]);
    }
}

int main(void) {
    struct lamprey_reason why;
    const int gpus = gpu_start(&why);
    printf("gpus %d\n", gpus);
    if (gpus == 0) {
        printf("why %s\n", why.text);
        return 0;
    }
    int driver;
    CUdevice first;
    char name[128];
    MUST(cu.DriverGetVersion(&driver));
    MUST(cu.DeviceGet(&first, 0));
    MUST(cu.DeviceGetName(name, sizeof name, first));
    printf("driver %d\ngpu %s\n", driver, name);
    print_nccl();
    print_links(gpus);
    return 0;
}
