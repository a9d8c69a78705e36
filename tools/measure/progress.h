/* Says what is being timed. Of the ranks, only rank 0 speaks. */
#ifndef LAMPREY_TOOLS_PROGRESS_H
#define LAMPREY_TOOLS_PROGRESS_H

#include "tools/measure/trial.h"

/* A log gets only this line. */
void progress_begin(enum contender contender);

/* Keeps the step in the trial, and prints nothing. */
void progress_note(struct trial *trial, int ranks, enum contender contender, const char *step);

/* The same from a rank. A terminal gets every step, on one line. */
void progress_step(struct trial *trial, enum contender contender, const char *step);

/* Clears a terminal's line. */
void progress_end(void);

#endif
