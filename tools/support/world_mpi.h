#ifndef LAMPREY_TOOLS_WORLD_MPI_H
#define LAMPREY_TOOLS_WORLD_MPI_H

#include "tools/support/world.h"

void world_mpi_start(void);
void world_mpi_stop(void);

/* The greatest of the ranks' values. */
double world_mpi_max(double value);

#endif
