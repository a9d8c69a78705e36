#include "plugin/core/kernels.h"

#include <pthread.h>
#include <stdio.h>

#include "config.h"
#include "plugin/core/hash.h"

/* The first architecture whose code holds the wait that a dependent launch needs. */
enum { DEPENDENT_LAUNCH_ARCH = 90 };

extern const unsigned char lamprey_fatbin[];
extern const unsigned char lamprey_fatbin_end[];

/* Only liblamprey has these. */
#define OPTIONAL __attribute__((weak, visibility("hidden")))
extern const unsigned char lamprey_zero_copy_fatbin[] OPTIONAL;
extern const unsigned char lamprey_zero_copy_fatbin_end[] OPTIONAL;

struct module {
    const unsigned char *start;
    const unsigned char *end;
    CUlibrary library;
};

static struct module staged = {lamprey_fatbin, lamprey_fatbin_end, NULL};
static struct module zero_copy = {lamprey_zero_copy_fatbin, lamprey_zero_copy_fatbin_end, NULL};

static uint64_t fingerprint;

static void add_to_fingerprint(const struct module *module) {
    fingerprint =
        lamprey_hash(fingerprint, module->start, (uintptr_t)module->end - (uintptr_t)module->start);
}

static void compute_fingerprint(void) {
    fingerprint = lamprey_hash(LAMPREY_HASH_SEED, PACKAGE_VERSION, sizeof PACKAGE_VERSION);
    add_to_fingerprint(&staged);
    add_to_fingerprint(&zero_copy);
}

uint64_t lamprey_kernels_fingerprint(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compute_fingerprint);
    return fingerprint;
}

/* One library serves every context, and stays loaded: graphs can outlive their communicator. */
static CUresult load_library(struct module *module, CUlibrary *loaded) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    CUresult result = CUDA_SUCCESS;
    pthread_mutex_lock(&lock);
    *loaded = module->library;
    if (*loaded == NULL)
        result = lamprey_cu.LibraryLoadData(loaded, module->start, NULL, NULL, 0, NULL, NULL, 0);
    if (result == CUDA_SUCCESS)
        module->library = *loaded;
    pthread_mutex_unlock(&lock);
    return result;
}

static CUresult find_in(struct module *module, const char *name, CUfunction *function) {
    CUlibrary library;
    CUkernel kernel;
    LAMPREY_TRY(load_library(module, &library));
    LAMPREY_TRY(lamprey_cu.LibraryGetKernel(&kernel, library, name));
    return lamprey_cu.KernelGetFunction(function, kernel);
}

CUresult lamprey_kernels_find(const char *name, CUfunction *function) {
    return find_in(&staged, name, function);
}

static CUresult load_function(struct module *module, const char *name,
                              struct lamprey_kernels *kernels, CUfunction *function) {
    int arch;
    LAMPREY_TRY(find_in(module, name, function));
    /* The code's architecture, not the GPU's: a new GPU may run PTX that has no wait. */
    LAMPREY_TRY(lamprey_cu.FuncGetAttribute(&arch, CU_FUNC_ATTRIBUTE_PTX_VERSION, *function));
    kernels->dependent_launch &= arch >= DEPENDENT_LAUNCH_ARCH;
    return CUDA_SUCCESS;
}

static CUresult load_type(int algorithm, int type, int ranks, struct lamprey_kernels *kernels) {
    struct module *module = algorithm < LAMPREY_ALGORITHMS ? &staged : &zero_copy;
    const char *type_name = lamprey_types[type].name;
    char name[64];
    snprintf(name, sizeof name, "lamprey_%s_%s", lamprey_algorithms[algorithm].kernel, type_name);
    LAMPREY_TRY(load_function(module, name, kernels, &kernels->general[algorithm][type]));
    kernels->sums[algorithm][type] = kernels->general[algorithm][type];
    if (!lamprey_types[type].has_sum_kernels || (ranks != 2 && ranks != 4 && ranks != 8))
        return CUDA_SUCCESS;
    snprintf(name, sizeof name, "lamprey_%s_sum_%s_%d", lamprey_algorithms[algorithm].kernel,
             type_name, ranks);
    return load_function(module, name, kernels, &kernels->sums[algorithm][type]);
}

static CUresult load_all(const struct lamprey_plan *plan, struct lamprey_kernels *kernels) {
    /* Other drivers cannot capture such a launch. */
    kernels->dependent_launch = lamprey_cu_edges.are_known;
    for (int algorithm = 0; algorithm < LAMPREY_ALL_ALGORITHMS; algorithm++)
        for (int type = 0; type < LAMPREY_TYPES && plan->regions[algorithm].bytes != 0; type++)
            if (lamprey_algorithm_takes(algorithm, type))
                LAMPREY_TRY(load_type(algorithm, type, plan->ranks, kernels));
    return CUDA_SUCCESS;
}

bool lamprey_kernels_load(const struct lamprey_plan *plan, struct lamprey_kernels *kernels,
                          struct lamprey_reason *why) {
    return lamprey_driver_check(load_all(plan, kernels),
                                "loading the kernels (built for " LAMPREY_BUILT_FOR ")", why);
}

struct lamprey_launch lamprey_kernels_shape(const struct lamprey_plan *plan,
                                            enum lamprey_algorithm algorithm,
                                            const struct lamprey_call *call, CUstream stream) {
    return (struct lamprey_launch){.algorithm = algorithm,
                                   .grid =
                                       lamprey_plan_grid(plan, algorithm, call->type, call->bytes),
                                   .stream = stream};
}

CUresult lamprey_kernels_launch(const struct lamprey_kernels *kernels,
                                const struct lamprey_launch *launch, enum lamprey_type type,
                                struct lamprey_kernel_args *args) {
    CUlaunchAttribute dependent = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                   .value.programmaticStreamSerializationAllowed = 1};
    const CUlaunchConfig config = {.gridDimX = launch->grid.blocks,
                                   .gridDimY = 1,
                                   .gridDimZ = 1,
                                   .blockDimX = launch->grid.threads,
                                   .blockDimY = 1,
                                   .blockDimZ = 1,
                                   .hStream = launch->stream,
                                   .attrs = &dependent,
                                   .numAttrs = kernels->dependent_launch && !launch->has_own_edge};
    void *parameters[] = {args};
    CUfunction function = args->op == LAMPREY_SUM ? kernels->sums[launch->algorithm][type]
                                                  : kernels->general[launch->algorithm][type];
    return lamprey_cu.LaunchKernelEx(&config, function, parameters, NULL);
}
