#ifndef LAMPREY_TOOLS_CONTEST_H
#define LAMPREY_TOOLS_CONTEST_H

#include "tools/measure/trial.h"

/* One rank's part in timing and checking a contender. Every rank fills its *trial alike. */
void contest_run(const struct options *options, enum contender contender, struct trial *trial);

#endif
