#include "tests/scenarios/crew.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *const crew_algorithms[2] = {"auto", "barrier-two-shot"};

struct crew crew_open(const char *algorithm, const char *name, const char *value) {
    setenv("LAMPREY_ALGO", algorithm, 1);
    if (name != NULL)
        setenv(name, value, 1);
    const struct crew crew = {.team = direct_new_team(JOB_MAX_BYTES, (size_t)2 * JOB_MAX_BYTES),
                              .stream = gpu_new_stream()};
    if (name != NULL)
        unsetenv(name);
    return crew;
}

void crew_close(struct crew *crew) {
    const lamprey_info_t info = direct_info(crew->team);
    const lamprey_info_t *tally = &crew->tally;
    REQUIRE(info.fast == tally->fast && info.zero_copy == tally->zero_copy &&
                info.fallback == tally->fallback && info.not_served == tally->not_served,
            "unexpected counts: fast=%" PRIu64 " zero_copy=%" PRIu64 " fallback=%" PRIu64
            " not_served=%" PRIu64 " %s",
            info.fast, info.zero_copy, info.fallback, info.not_served,
            info.not_accelerated != NULL ? info.not_accelerated : "");
    DIRECT(lamprey_team_destroy(crew->team));
    MUST(cu.StreamDestroy(crew->stream));
}

void crew_all_reduce(struct crew *crew, const struct sample *sample, CUstream stream) {
    DIRECT(direct_all_reduce(sample, crew->team, stream));
    if (sample->count * number_bytes(sample->type) <= JOB_MAX_BYTES)
        crew->tally.fast++;
    else
        crew->tally.fallback++;
}

void crew_zero_copy(struct crew *crew, const struct sample *sample, int half) {
    const size_t offset = (size_t)half * JOB_MAX_BYTES;
    MUST(cu.MemcpyAsync((uintptr_t)direct_buffer(crew->team) + offset, (uintptr_t)sample->input,
                        sample->count * number_bytes(sample->type), crew->stream));
    DIRECT(direct_zero_copy(sample, crew->team, offset, crew->stream));
    crew->tally.zero_copy++;
}

void crew_finish(const struct crew *crew, struct sample *samples, size_t count) {
    job_finish(&(struct job){.stream = crew->stream}, samples, count);
}

void crew_expect(lamprey_status_t status, lamprey_status_t expected, const char *text,
                 const char *call) {
    REQUIRE(status == expected && strstr(lamprey_last_message(), text) != NULL,
            "on rank %d, %s gave %d, not %d with \"%s\": %s", world.rank, call, status, expected,
            text, lamprey_last_message());
}
