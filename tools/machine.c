/*
 * Describes this machine's GPUs and NCCL for the scripts, one "name value" pair a line: gpus, then
 * either why there are none, or driver, gpu, arch, nccl (0 for none), nccl_file, and link2 to
 * link8: the worst link among that many ranks.
 */
#include <dlfcn.h>
#include <stdio.h>

#include "tools/support/survey.h"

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

int main(void) {
    static struct survey survey;
    survey_take(&survey);
    printf("gpus %d\n", survey.gpus);
    if (survey.gpus == 0) {
        printf("why %s\n", survey.why_none.text);
        return 0;
    }
    printf("driver %d\ngpu %s\narch %d\n", survey.driver, survey.by_ordinal[0].name,
           survey.by_ordinal[0].arch);
    print_nccl();
    for (int ranks = 2; ranks <= LAMPREY_MAX_RANKS; ranks++)
        printf("link%d %s\n", ranks, lamprey_link_names[survey_link(&survey, ranks)]);
    return 0;
}
