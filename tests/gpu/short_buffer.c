#include "tests/gpu/scenarios.h"
#include "tests/scenarios/job.h"

/* It stays within the allocation's page, so only a tool that watches our kernels can tell. */
void scenario_short_buffer(void) {
    enum { COUNT = 8 };
    struct job job = job_open();
    job_warm_up(&job);
    void *buffer = (void *)(uintptr_t)memory_allocate(MEMORY_PLAIN, COUNT * sizeof(float) / 2);
    MUST(ncclAllReduce(buffer, buffer, COUNT, ncclFloat32, ncclSum, job.comm, job.stream));
    job.fast++;
    job_close(&job);
}
