#include "tools/measure/mps.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/core/report.h"
#include "tools/support/gpu.h"

/* CU_DEVICE_ATTRIBUTE_MPS_ENABLED, which CUDA lacks before 12.3. */
#define MPS_ENABLED ((CUdevice_attribute)133)
#define FOLDER_TEMPLATE "/tmp/lamprey-mps-XXXXXX"

static char folder[sizeof FOLDER_TEMPLATE];

/* Only for this file's fixed lines. */
static bool run(const char *line) {
    return system(line) == 0; /* NOLINT(cert-env33-c) */
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void forget_folder(void) {
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    folder[0] = '\0';
    unsetenv("CUDA_MPS_PIPE_DIRECTORY");
    unsetenv("CUDA_MPS_LOG_DIRECTORY");
}

void mps_start(void) {
    if (getenv("CUDA_MPS_PIPE_DIRECTORY") != NULL)
        return;
    memcpy(folder, FOLDER_TEMPLATE, sizeof folder);
    if (mkdtemp(folder) != NULL && setenv("CUDA_MPS_PIPE_DIRECTORY", folder, 1) == 0 &&
        setenv("CUDA_MPS_LOG_DIRECTORY", folder, 1) == 0 &&
        run("nvidia-cuda-mps-control -d >/dev/null 2>&1"))
        return;
    forget_folder();
    if (lamprey_report_is_new(__func__))
        lamprey_report("cannot start nvidia-cuda-mps-control, which ranks that share a GPU need "
                       "to run at the same time");
}

void mps_stop(void) {
    if (folder[0] == '\0')
        return;
    run("echo 'quit -t 10' | nvidia-cuda-mps-control >/dev/null");
    forget_folder();
}

bool mps_is_bypassed(void) {
    CUdevice device;
    int is_enabled;
    return cu.CtxGetDevice(&device) == CUDA_SUCCESS &&
           cu.DeviceGetAttribute(&is_enabled, MPS_ENABLED, device) == CUDA_SUCCESS && !is_enabled;
}
