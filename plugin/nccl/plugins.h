/* Finds NCCL's plugins by the names that its variables accept. */
#ifndef LAMPREY_NCCL_PLUGINS_H
#define LAMPREY_NCCL_PLUGINS_H

#include "plugin/core/report.h"

/*
 * A handle to close, or NULL. `kind` is "tuner" or "net"; `name` is a file, the NAME in
 * libnccl-KIND-NAME.so, STATIC_PLUGIN for the program itself, or empty for libnccl-KIND.so.
 */
void *lamprey_plugin_open(const char *kind, const char *name, bool only_if_loaded,
                          struct lamprey_reason *why);

/* The net plugin that NCCL has loaded. */
void *lamprey_plugin_open_net(void);

#endif
