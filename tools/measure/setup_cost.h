#ifndef LAMPREY_TOOLS_SETUP_COST_H
#define LAMPREY_TOOLS_SETUP_COST_H

#include "tools/measure/trial.h"

/* Makes communicators with the plugin on and off. All ranks call it, after their first one. */
void setup_cost_measure(struct trial *trial);

#endif
