/* docs/performance.md describes the fields. */
#include "plugin/core/json.h"
#include "config.h"
#include "tools/measure/labels.h"
#include "tools/measure/output.h"

static void write_figure(FILE *file, const char *key, const struct figure *figure, enum mode mode) {
    fprintf(file, ", \"%s\": ", key);
    if (figure->median == 0) {
        fputs("null", file);
        return;
    }
    fprintf(file, "{\"median_us\": %.3f, \"p99_us\": %.3f, \"runs\": %d", figure->median,
            figure->p99, figure->runs);
    if (mode == MODE_EAGER)
        fprintf(file, ", \"host_us\": %.3f", figure->host);
    fputc('}', file);
}

static void write_row(FILE *file, const struct trial *trial, enum lamprey_type type, enum mode mode,
                      const struct list *sizes, int size) {
    static const char *const keys[CONTENDERS] = {
        "stock_nccl", "best_nccl", "lamprey", [DIRECT_CALL] = "direct", [ZERO_COPY] = "zero_copy"};
    fprintf(file,
            "\n    {\"mode\": \"%s\", \"type\": \"%s\", \"bytes\": %zu, \"algorithm\": \"%s\"",
            mode_names[mode], type_name(type), (size_t)sizes->items[size],
            label_route(trial, type, sizes->items[size]));
    for (int contender = 0; contender < CONTENDERS; contender++)
        if (keys[contender] != NULL)
            write_figure(file, keys[contender], &trial->series[contender].calls[type][mode][size],
                         mode);
    write_figure(file, "empty_kernel", &trial->empty_kernel[mode], mode);
    fputc('}', file);
}

static void write_trial(FILE *file, const struct options *options, const struct trial *trial) {
    fprintf(file, "\n  {\"ranks\": %d, \"gpus\": %d, \"gpu\": ", trial->ranks, trial->gpus);
    lamprey_json_string(file, trial->gpu);
    fprintf(file,
            ", \"link\": \"%s\", \"nccl\": \"%s\", \"setup\": ", lamprey_link_names[trial->link],
            label_nccl(trial->nccl).text);
    if (list_has(&options->modes, MODE_SETUP))
        fprintf(file, "{\"ms\": %.1f, \"mib\": %.1f}", trial->setup_ms, trial->setup_mib);
    else
        fputs("null", file);

    fputs(", \"rows\": [", file);
    int rows = 0;
    for (int mode = 0; mode < TIMED_MODES; mode++) {
        for (int type = 0; list_has(&options->modes, mode) && type < options->types.count; type++) {
            for (int size = 0; size < options->sizes.count; size++) {
                fputs(rows++ > 0 ? "," : "", file);
                write_row(file, trial, options->types.items[type], mode, &options->sizes, size);
            }
        }
    }
    fputs("]}", file);
}

void json_write(FILE *file, const struct results *results) {
    fprintf(file, "{\"lamprey\": \"" PACKAGE_VERSION "\", \"calls\": %d, \"trials\": [",
            (int)results->options->calls);
    for (int i = 0; i < results->count; i++) {
        fputs(i > 0 ? "," : "", file);
        write_trial(file, results->options, &results->trials[i]);
    }
    fputs("]}\n", file);
}
