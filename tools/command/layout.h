/* Lamprey's files, found from the running program so that an installed tree can be moved. */
#ifndef LAMPREY_TOOLS_LAYOUT_H
#define LAMPREY_TOOLS_LAYOUT_H

#include <stdbool.h>

#define PLUGIN_FILE "libnccl-tuner-lamprey.so"
#define SHIM_FILE "lamprey/libnccl.so.2"
#define MEASURE_FILE "lamprey/measure"

/* The real path of a file of the library folder, or NULL. Never freed. */
const char *layout_find(const char *file);

/* The same, but without the file it tells the user, and exits with `status`. */
const char *layout_require(const char *file, int status);

/* Whether this NCCL_TUNER_PLUGIN names Lamprey, wherever it is installed. */
bool layout_is_our_tuner(const char *tuner);

#endif
