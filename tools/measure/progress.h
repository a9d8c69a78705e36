/* Says what is being timed. All ranks call these, and rank 0 speaks. */
#ifndef LAMPREY_TOOLS_PROGRESS_H
#define LAMPREY_TOOLS_PROGRESS_H

#include "tools/measure/trial.h"

/* A log gets only this line. */
void progress_begin(enum contender contender);

/* A terminal gets every step, on one line. The trial keeps the newest. */
void progress_step(struct trial *trial, enum contender contender, const char *step);

/* Clears a terminal's line. */
void progress_end(void);

#endif
