#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "tools/doctor/checkup.h"

/* Paths and settings must not break a line or steer the terminal. */
static void print_safely(const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        putchar((unsigned char)text[i] < ' ' ? '?' : text[i]);
}

static void end_line(const char *text) {
    print_safely(text, strlen(text));
    putchar('\n');
}

static void print_driver(const struct checkup *checkup) {
    const int driver = checkup->survey.driver;
    printf("\nDriver\n  ");
    if (driver == 0)
        puts("none");
    else
        printf("%s%sCUDA %d.%d\n", checkup->driver_release,
               checkup->driver_release[0] != '\0' ? ", " : "", driver / 1000, driver % 1000 / 10);
}

static void print_nccls(const struct nccls *nccls) {
    printf("\nNCCL\n%s", nccls->count == 0 ? "  none\n" : "");
    for (const struct nccl *nccl = nccls->items; nccl < nccls->items + nccls->count; nccl++) {
        if (nccl->version != 0)
            printf("  %s, %s", label_nccl(nccl->version).text,
                   nccl->version >= NCCL_FOR_PLUGIN ? "new enough" : "too old");
        else
            printf("  unusable");
        printf(" (%s%s): ", nccl_origin_names[nccl->origin],
               nccl == nccls->chosen ? "; for the check" : "");
        end_line(nccl->path);
    }
}

static void print_gpus(const struct survey *survey) {
    printf("\nGPUs\n%s", survey->gpus == 0 ? "  none\n" : "");
    for (int gpu = 0; gpu < survey->gpus; gpu++) {
        printf("  %2d  sm_%d  ", gpu, survey->by_ordinal[gpu].arch);
        end_line(survey->by_ordinal[gpu].name);
    }
    if (survey->gpus < 2)
        return;
    printf("\nLinks (nvlink and pcie have peer access, and none has not)\n    ");
    for (int gpu = 0; gpu < survey->gpus; gpu++)
        printf(" %7d", gpu);
    for (int gpu = 0; gpu < survey->gpus; gpu++) {
        printf("\n  %2d", gpu);
        for (int peer = 0; peer < survey->gpus; peer++)
            printf(" %7s", peer == gpu ? "-" : lamprey_link_names[survey->links[gpu][peer]]);
    }
    putchar('\n');
}

static void print_settings(void) {
    printf("\nSettings (* is set here)\n");
    for (const struct lamprey_setting *row = lamprey_setting_table; row->name != NULL; row++) {
        const char *value = lamprey_setting_in_force(row);
        printf("%c %-26s ", value != row->default_text ? '*' : ' ', row->name);
        end_line(value != NULL ? value : "unset");
    }
    for (const char *const *name = checkup_nccl_variables; *name != NULL; name++) {
        const char *value = getenv(*name);
        if (value != NULL) {
            printf("* %-26s ", *name);
            end_line(value);
        }
    }
}

static void print_sums(const struct checkup *checkup) {
    const int ranks = checkup->sums.ranks;
    printf("\nCheck\n  ");
    if (checkup->sums.outcome == SUMS_NOT_RUN) {
        puts("not run");
    } else if (checkup->sums.outcome == SUMS_RIGHT) {
        printf("passed: every sum was right, and Lamprey served %zu on each of %d ranks%s\n",
               checkup->sums.fast, ranks,
               ranks > checkup->survey.gpus ? " that shared the GPU" : "");
    } else {
        printf("failed on %d ranks, with this output:\n", ranks);
        for (const char *line = checkup->sums.child.output; *line != '\0';) {
            const size_t length = strcspn(line, "\n");
            printf("  | ");
            print_safely(line, length);
            putchar('\n');
            line += length + (line[length] == '\n');
        }
    }
}

void checkup_print_text(const struct checkup *checkup) {
    printf("Lamprey " PACKAGE_VERSION ", built with CUDA %d.%d for " LAMPREY_BUILT_FOR "\n  ",
           CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
    end_line(checkup->plugin != NULL ? checkup->plugin : "no plugin");
    print_driver(checkup);
    print_nccls(&checkup->nccls);
    print_gpus(&checkup->survey);
    print_settings();
    print_sums(checkup);
    for (int i = 0; i < checkup->problem_count; i++) {
        printf("\nProblem: ");
        end_line(checkup->problems[i].text);
        printf("  %s\n", checkup->problems[i].advice);
    }
    if (checkup->problem_count == 0)
        puts("\nNo problem found. Start your job with: lamprey run -- COMMAND");
}
