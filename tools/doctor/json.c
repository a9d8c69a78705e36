/* docs/command.md describes the fields. */
#include "plugin/core/json.h"

#include <stdlib.h>

#include "config.h"
#include "tools/doctor/checkup.h"

static void print_field(const char *before, const char *key, const char *text) {
    printf("%s\"%s\": ", before, key);
    lamprey_json_string(stdout, text);
}

static const char *truth(bool value) {
    return value ? "true" : "false";
}

static void print_driver(const struct checkup *checkup) {
    const int driver = checkup->survey.driver;
    printf(",\n \"driver\": ");
    if (driver == 0) {
        printf("null");
        return;
    }
    printf("{\"cuda\": \"%d.%d\"", driver / 1000, driver % 1000 / 10);
    print_field(", ", "release",
                checkup->driver_release[0] != '\0' ? checkup->driver_release : NULL);
    putchar('}');
}

static void print_nccls(const struct nccls *nccls) {
    printf(",\n \"nccl\": [");
    for (int i = 0; i < nccls->count; i++) {
        const struct nccl *nccl = &nccls->items[i];
        print_field(i > 0 ? ",\n  {" : "\n  {", "version",
                    nccl->version != 0 ? label_nccl(nccl->version).text : NULL);
        print_field(", ", "from", nccl_origin_names[nccl->origin]);
        print_field(", ", "path", nccl->path);
        printf(", \"new_enough\": %s, \"for_check\": %s}", truth(nccl->version >= NCCL_FOR_PLUGIN),
               truth(nccl == nccls->chosen));
    }
    putchar(']');
}

static void print_gpus(const struct survey *survey) {
    printf(",\n \"gpus\": [");
    for (int gpu = 0; gpu < survey->gpus; gpu++) {
        const enum lamprey_link *links = survey->links[gpu];
        print_field(gpu > 0 ? ",\n  {" : "\n  {", "name", survey->by_ordinal[gpu].name);
        printf(", \"arch\": \"sm_%d\", \"links\": [", survey->by_ordinal[gpu].arch);
        for (int peer = 0; peer < survey->gpus; peer++)
            printf("%s\"%s\"", peer > 0 ? ", " : "", lamprey_link_names[links[peer]]);
        printf("], \"peer_access\": [");
        for (int peer = 0; peer < survey->gpus; peer++)
            printf("%s%s", peer > 0 ? ", " : "", truth(links[peer] != LAMPREY_LINK_NONE));
        printf("]}");
    }
    putchar(']');
}

static void print_settings(void) {
    printf(",\n \"settings\": {");
    for (const struct lamprey_setting *row = lamprey_setting_table; row->name != NULL; row++)
        print_field(row != lamprey_setting_table ? ",\n  " : "\n  ", row->name,
                    lamprey_setting_in_force(row));
    for (const char *const *name = checkup_nccl_variables; *name != NULL; name++)
        print_field(",\n  ", *name, getenv(*name));
    putchar('}');
}

static void print_sums(const struct checkup *checkup) {
    printf(",\n \"check\": ");
    if (checkup->sums.outcome == SUMS_NOT_RUN) {
        printf("null");
        return;
    }
    printf("{\"passed\": %s, \"ranks\": %d, \"fast\": %zu",
           truth(checkup->sums.outcome == SUMS_RIGHT), checkup->sums.ranks, checkup->sums.fast);
    print_field(", ", "output", checkup->sums.child.output);
    putchar('}');
}

void checkup_print_json(const struct checkup *checkup) {
    printf("{\"lamprey\": \"" PACKAGE_VERSION "\", \"built_with_cuda\": \"%d.%d\"",
           CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
    print_field(", ", "built_for", LAMPREY_BUILT_FOR);
    print_field(",\n ", "plugin", checkup->plugin);
    print_driver(checkup);
    print_nccls(&checkup->nccls);
    print_gpus(&checkup->survey);
    print_settings();
    print_sums(checkup);
    printf(",\n \"problems\": [");
    for (int i = 0; i < checkup->problem_count; i++) {
        print_field(i > 0 ? ",\n  {" : "\n  {", "problem", checkup->problems[i].text);
        print_field(", ", "advice", checkup->problems[i].advice);
        putchar('}');
    }
    puts("]}");
}
