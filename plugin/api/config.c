#include "plugin/api/config.h"

#include "plugin/core/call.h"

/* Keeps every offset into the scratch within the kernels' 32 bits. */
#define LARGEST_BUFFER_BYTES ((size_t)1 << 30)

enum { KNOWN_FLAGS = LAMPREY_EARLY_LAUNCH | LAMPREY_NO_GRAPH_EVENTS, LARGEST_CONFIG_BYTES = 1024 };

static lamprey_status_t check(const lamprey_config_t *config) {
    LAMPREY_DEMAND(config->size >= sizeof *config && config->size <= LARGEST_CONFIG_BYTES,
                   "config.size is %zu; start from LAMPREY_CONFIG_INIT", config->size);
    for (size_t at = sizeof *config; at < config->size; at++)
        LAMPREY_DEMAND(((const char *)config)[at] == 0, "the config needs a newer liblamprey");
    LAMPREY_DEMAND((config->flags & ~(uint64_t)KNOWN_FLAGS) == 0,
                   "config.flags has an unknown bit");
    LAMPREY_DEMAND(config->buffer_bytes <= LARGEST_BUFFER_BYTES,
                   "config.buffer_bytes is %zu, above 1 GiB", config->buffer_bytes);
    return LAMPREY_SUCCESS;
}

lamprey_status_t lamprey_config_read(const lamprey_config_t *given, lamprey_config_t *config,
                                     struct lamprey_settings *settings) {
    if (given != NULL)
        LAMPREY_ENSURE(check(given));
    *config = given != NULL ? *given : (lamprey_config_t)LAMPREY_CONFIG_INIT;
    lamprey_settings_read(settings);
    if (config->max_bytes != 0)
        settings->max_bytes = lamprey_smaller(config->max_bytes, LAMPREY_LARGEST_MAX_BYTES);
    return LAMPREY_SUCCESS;
}
