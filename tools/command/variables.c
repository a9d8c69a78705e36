#include "tools/command/variables.h"

#include <stdio.h>
#include <string.h>

#include "plugin/nccl/chain.h"
#include "tools/command/complain.h"
#include "tools/command/layout.h"
#include "tools/command/nccl_conf.h"
#include "tools/support/require.h"

static const char *given(const char *name) {
    const char *value = getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

static void add(struct variables *variables, const char *name, const char *value) {
    variables->items[variables->count++] = (struct variable){name, value};
}

const char *variables_prepend(const char *name, const char *entry) {
    const char *list = given(name);
    const size_t length = strlen(entry);
    if (strchr(entry, ':') != NULL)
        return NULL;
    if (list == NULL)
        return entry;
    if (strncmp(list, entry, length) == 0 && (list[length] == ':' || list[length] == '\0'))
        return list;
    char *longer;
    REQUIRE(asprintf(&longer, "%s:%s", entry, list) >= 0, "out of memory");
    return longer;
}

static void add_folder(struct variables *variables, const char *name, const char *folder,
                       const char *victim) {
    const char *list = variables_prepend(name, folder);
    if (list != NULL)
        add(variables, name, list);
    else
        lamprey_report("%s cannot hold \"%.200s\" because of its colon, so %s", name, folder,
                       victim);
}

static void add_tuner(struct variables *variables, int status) {
    const char *plugin = layout_require(PLUGIN_FILE, status);
    const bool fits = strlen(plugin) <= LAMPREY_LONGEST_TUNER_NAME;
    add(variables, "NCCL_TUNER_PLUGIN", fits ? plugin : LAMPREY_TUNER_NAME);
    if (!fits)
        add_folder(variables, "LD_LIBRARY_PATH", layout_require(".", status),
                   "nothing is accelerated");

    const char *displaced = nccl_conf_get("NCCL_TUNER_PLUGIN");
    if (displaced != NULL && !layout_is_our_tuner(displaced) && given("LAMPREY_NEXT_TUNER") == NULL)
        add(variables, "LAMPREY_NEXT_TUNER", displaced);
}

static bool is_a_shim(const char *path) {
    const size_t length = strlen(path);
    return length >= strlen(SHIM_FILE) && strcmp(path + length - strlen(SHIM_FILE), SHIM_FILE) == 0;
}

/* An NCCL that the user chose for an engine goes behind ours, where there is room for one. */
static void add_engines(struct variables *variables, int status) {
    static const char *const names[] = {"VLLM_NCCL_SO_PATH", "SGLANG_NCCL_SO_PATH"};
    const char *real = given("LAMPREY_NCCL");
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        const char *chosen = given(names[i]);
        if (chosen != NULL && !is_a_shim(chosen) && real == NULL)
            add(variables, "LAMPREY_NCCL", real = chosen);
        if (chosen == NULL || is_a_shim(chosen) || strcmp(chosen, real) == 0)
            add(variables, names[i], layout_require(SHIM_FILE, status));
        else
            lamprey_report("%s is left as it is, and that engine is not accelerated, since "
                           "Lamprey stands in front of another NCCL: %.200s",
                           names[i], real);
    }
}

struct variables variables_choose(int status) {
    struct variables variables = {0};
    add_tuner(&variables, status);
    add_engines(&variables, status);
    /* See plugin/shim/jax_plugins.py. */
    add_folder(&variables, "PYTHONPATH", layout_require("lamprey/python", status),
               "JAX is not accelerated");
    return variables;
}
