#ifndef LAMPREY_TOOLS_WORLD_MPI_H
#define LAMPREY_TOOLS_WORLD_MPI_H

#include "tools/support/world.h"

void world_mpi_start(void);
void world_mpi_stop(void);

#endif
