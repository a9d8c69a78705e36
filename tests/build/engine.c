/* Uses the installed headers and library as C or as C++, with no GPU. */
#include <lamprey.h>
#include <lamprey_nccl.h>
#include <string.h>
#ifdef WITH_MPI
#include <lamprey_mpi.h>
#endif

static int refuses(lamprey_status_t status, const char *text) {
    return status == LAMPREY_ERROR_ARGUMENT && strstr(lamprey_last_message(), text) != NULL;
}

int main(void) {
    const lamprey_config_t config = LAMPREY_CONFIG_INIT;
    lamprey_team_t team = NULL;
    int passed = refuses(lamprey_team_create(&config, 0, 2, NULL, NULL, &team), "all_gather");
#ifdef WITH_MPI
    int has_started = 1;
    passed &= refuses(lamprey_team_create_mpi(&config, MPI_COMM_WORLD, &team, NULL), "MPI is not");
    MPI_Initialized(&has_started);
    passed &= !has_started;
#endif
    return !passed;
}
