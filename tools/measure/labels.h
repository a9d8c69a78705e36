/* Names for people, shared by the table, the plot and the files. */
#ifndef LAMPREY_TOOLS_LABELS_H
#define LAMPREY_TOOLS_LABELS_H

#include "tools/command/nccl_version.h"
#include "tools/measure/trial.h"

const char *label_contender(enum contender contender);
const char *label_mode(enum mode mode);

/* LAMPREY_ALGORITHMS is "delegated". */
const char *label_algorithm(enum lamprey_algorithm algorithm);

/* The algorithm that served the message. */
const char *label_route(const struct trial *trial, enum lamprey_type type, uint64_t bytes);

#endif
