#ifndef LAMPREY_API_CONFIG_H
#define LAMPREY_API_CONFIG_H

#include "plugin/api/status.h"
#include "plugin/core/settings.h"

/* Checks the caller's config, which may be NULL, and reads the settings with its limit in force. */
lamprey_status_t lamprey_config_read(const lamprey_config_t *given, lamprey_config_t *config,
                                     struct lamprey_settings *settings);

#endif
