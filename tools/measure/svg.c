/* Median time over size for the first type and mode: a log-log panel for each rank count. */
#include <math.h>

#include "tools/measure/labels.h"
#include "tools/measure/output.h"

enum {
    LEFT = 56,
    TOP = 96,
    WIDTH = 260,
    HEIGHT = 240,
    GAP = 44,
    BOTTOM = 48,
    NARROWEST = 640,
    LABEL_WIDTH = 32,
};

/* The contenders, and then the empty kernel. */
enum { EMPTY_KERNEL = FORCED, LINES };
static const char *const strokes[LINES] = {
    "stroke='#d55e00'", "stroke='#009e73' stroke-dasharray='7 3'", "stroke='#0072b2'",
    "stroke='#777' stroke-dasharray='2 3'"};

struct plot {
    FILE *file;
    const struct list *sizes;
    enum lamprey_type type;
    enum mode mode;
    /* The axis of time spans these powers of two. */
    double lowest;
    double highest;
};

static void write_text(FILE *file, const char *text) {
    for (; *text != '\0'; text++) {
        if (*text == '<' || *text == '>' || *text == '&')
            fprintf(file, "&#%d;", *text);
        else
            fputc((unsigned char)*text < ' ' ? ' ' : *text, file);
    }
}

static double time_of(const struct plot *plot, const struct trial *trial, int line, int size) {
    return line == EMPTY_KERNEL ? trial->empty_kernel[plot->mode].median
                                : trial->series[line].calls[plot->type][plot->mode][size].median;
}

static void fit_axis(struct plot *plot, const struct trial *trial) {
    for (int line = 0; line < LINES; line++) {
        for (int size = 0; size < plot->sizes->count; size++) {
            const double time = time_of(plot, trial, line, size);
            if (time > 0) {
                plot->lowest = fmin(plot->lowest, floor(log2(time)));
                plot->highest = fmax(plot->highest, floor(log2(time)) + 1);
            }
        }
    }
}

static double x_of(const struct plot *plot, int size) {
    const double first = (double)plot->sizes->items[0];
    const double span = log((double)plot->sizes->items[plot->sizes->count - 1] / first);
    return span > 0 ? WIDTH * log((double)plot->sizes->items[size] / first) / span : WIDTH / 2.0;
}

static double y_of(const struct plot *plot, double time) {
    return HEIGHT * (plot->highest - log2(time)) / (plot->highest - plot->lowest);
}

static void draw_axes(const struct plot *plot) {
    for (int power = (int)plot->lowest; power <= (int)plot->highest; power++) {
        const double y = y_of(plot, exp2(power));
        fprintf(plot->file,
                "<path d='M0 %.1fh%d' stroke='#ddd'/>"
                "<text x='-6' y='%.1f' text-anchor='end'>%g</text>\n",
                y, WIDTH, y + 4, exp2(power));
    }
    double free_from = -INFINITY;
    for (int size = 0; size < plot->sizes->count; size++) {
        const double x = x_of(plot, size);
        if (x < free_from)
            continue;
        fprintf(plot->file,
                "<path d='M%.1f %dv4' stroke='#777'/>"
                "<text x='%.1f' y='%d' text-anchor='middle'>%s</text>\n",
                x, HEIGHT, x, HEIGHT + 18, lamprey_text_of_size(plot->sizes->items[size]).text);
        free_from = x + LABEL_WIDTH;
    }
    fprintf(plot->file, "<text x='%d' y='%d' text-anchor='middle'>bytes</text>\n", WIDTH / 2,
            HEIGHT + 36);
}

static void draw_line(const struct plot *plot, const struct trial *trial, int line) {
    if (time_of(plot, trial, line, 0) == 0)
        return;
    /* The first point twice, so that a single size shows as a dot. */
    fprintf(plot->file, "<polyline fill='none' stroke-width='2' stroke-linecap='round' %s points='",
            strokes[line]);
    for (int point = 0; point <= plot->sizes->count; point++) {
        const int size = point > 0 ? point - 1 : 0;
        fprintf(plot->file, "%.1f,%.1f ", x_of(plot, size),
                y_of(plot, time_of(plot, trial, line, size)));
    }
    fputs("'/>\n", plot->file);
}

static void draw_panel(const struct plot *plot, const struct trial *trial, int place) {
    fprintf(plot->file,
            "<g transform='translate(%d %d)'><text y='-10' font-weight='bold'>%d ranks %s %d "
            "GPU%s</text>\n",
            LEFT + place * (WIDTH + GAP), TOP, trial->ranks,
            trial->gpus < trial->ranks ? "sharing" : "on", trial->gpus, trial->gpus > 1 ? "s" : "");
    draw_axes(plot);
    for (int line = 0; line < LINES; line++)
        draw_line(plot, trial, line);
    fputs("</g>\n", plot->file);
}

static void draw_heading(const struct plot *plot, const struct trial *trial) {
    fprintf(plot->file, "<text x='%d' y='22' font-size='15' font-weight='bold'>%s sum, %s</text>\n",
            LEFT, type_name(plot->type), label_mode(plot->mode));
    fprintf(plot->file, "<text x='%d' y='40'>Median microseconds per call; lower is better. ",
            LEFT);
    write_text(plot->file, trial->gpu);
    fprintf(plot->file, ", NCCL %s</text>\n", label_nccl(trial->nccl).text);
    for (int line = 0; line < LINES; line++)
        fprintf(plot->file,
                "<path d='M%d 58h24' stroke-width='2' %s/><text x='%d' y='62'>%s</text>\n",
                LEFT + line * 144, strokes[line], LEFT + line * 144 + 30,
                line == EMPTY_KERNEL ? "an empty kernel" : label_contender(line));
}

void svg_write(FILE *file, const struct results *results) {
    const struct options *options = results->options;
    const uint64_t *modes = options->modes.items;
    struct plot plot = {
        file,     &options->sizes, options->types.items[0], modes[modes[0] == MODE_SETUP],
        INFINITY, -INFINITY};
    for (int i = 0; i < results->count; i++)
        fit_axis(&plot, &results->trials[i]);

    const int width = (int)fmax(LEFT + results->count * (WIDTH + GAP), NARROWEST);
    fprintf(file,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%d' "
            "font-family='sans-serif' font-size='12' fill='#222'>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            width, TOP + HEIGHT + BOTTOM, width);
    draw_heading(&plot, &results->trials[0]);
    for (int i = 0; i < results->count; i++)
        draw_panel(&plot, &results->trials[i], i);
    fputs("</svg>\n", file);
}
