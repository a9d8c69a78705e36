/* Teams from an MPI communicator. liblamprey itself links no MPI. */
#ifndef LAMPREY_MPI_H
#define LAMPREY_MPI_H

#include <mpi.h>

#include "lamprey.h"

/* A lamprey_all_gather_t whose context points to an MPI_Comm. */
static inline int lamprey_mpi_all_gather(void *comm, const void *own, void *all, size_t bytes) {
    return MPI_Allgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, *(MPI_Comm *)comm);
}

/*
 * Splits `comm` by node, and makes a team of each part, with ranks in the order of `comm`. A sum
 * therefore covers one node. All ranks of `comm` call it together, each with its device current.
 * `node` may be NULL; otherwise it gets this rank's part, for the caller to free.
 */
static inline lamprey_status_t lamprey_team_create_mpi(const lamprey_config_t *config,
                                                       MPI_Comm comm, lamprey_team_t *team,
                                                       MPI_Comm *node) {
    int has_started = 0;
    int has_ended = 0;
    int is_between_groups = 0;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    if (!has_started || has_ended)
        return lamprey_fail(LAMPREY_ERROR_ARGUMENT, "MPI is not initialised, or is finalised");
    if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &is_between_groups) != MPI_SUCCESS ||
        is_between_groups)
        return lamprey_fail(LAMPREY_ERROR_ARGUMENT,
                            "the MPI communicator is null, or between groups");

    MPI_Comm part;
    int rank = 0;
    int ranks = 0;
    if (MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &part) != MPI_SUCCESS)
        return lamprey_fail(LAMPREY_ERROR_CALLBACK, "MPI_Comm_split_type failed");
    MPI_Comm_set_errhandler(part, MPI_ERRORS_RETURN);
    MPI_Comm_rank(part, &rank);
    MPI_Comm_size(part, &ranks);
    const lamprey_status_t status =
        lamprey_team_create(config, rank, ranks, lamprey_mpi_all_gather, &part, team);

    if (status == LAMPREY_SUCCESS && node != NULL) {
        MPI_Errhandler callers;
        MPI_Comm_get_errhandler(comm, &callers);
        MPI_Comm_set_errhandler(part, callers);
        MPI_Errhandler_free(&callers);
        *node = part;
    } else {
        MPI_Comm_free(&part);
    }
    return status;
}

#endif
