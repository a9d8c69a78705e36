/* Prepares a rank's process for one contender. All ranks call it, before they use NCCL. */
#ifndef LAMPREY_TOOLS_ENTRY_H
#define LAMPREY_TOOLS_ENTRY_H

#include "tools/measure/trial.h"

/* Takes a GPU, describes the hardware in *trial, and sets NCCL's and the plugin's variables. */
void entry_prepare(const struct options *options, enum contender contender, struct trial *trial);

#endif
