#include "plugin/core/tuning.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugin/core/text.h"

enum { LARGEST_FILE_BYTES = 64 << 10, LINE_BYTES = LAMPREY_GPU_NAME_BYTES };

/* The keys of a section are its algorithms, and then this one. */
enum { LINK_KEY = LAMPREY_ALGORITHMS, SECTION_KEYS };

struct parser {
    struct lamprey_tuning *tuning;
    bool has_format;
    uint64_t ranks; /* of the open section; 0 before the first */
    bool has_key[SECTION_KEYS];
    struct lamprey_reason why;
};

/* Copies the text without its white space. Both have LINE_BYTES at the most. */
static void squeeze(const char *text, char *squeezed) {
    static const char no_break_space[] = "\xc2\xa0";
    for (; *text != '\0'; text++) {
        if (strncmp(text, no_break_space, strlen(no_break_space)) == 0)
            text++;
        else if (!isspace((unsigned char)*text))
            *squeezed++ = *text;
    }
    *squeezed = '\0';
}

static bool take_format(struct parser *parser, const char *key, const char *value) {
    uint64_t format;
    if (strcasecmp(key, "format") != 0 || !lamprey_text_number(value, 1, INT32_MAX, &format))
        return lamprey_refuse(&parser->why, "a tuning file starts with \"format = 1\"");
    parser->has_format = true;
    return format <= LAMPREY_TUNING_FORMAT ||
           lamprey_refuse(&parser->why, "that format needs a newer Lamprey");
}

static bool take_gpu(struct parser *parser, const char *name) {
    char *gpu = parser->tuning->gpu;
    if (gpu[0] != '\0')
        return lamprey_refuse(&parser->why, "the GPU is named twice");
    while (isspace((unsigned char)*name))
        name++;
    snprintf(gpu, sizeof parser->tuning->gpu, "%s", name);
    return true;
}

static bool close_section(struct parser *parser) {
    for (int key = 0; parser->ranks != 0 && key < SECTION_KEYS; key++)
        if (!parser->has_key[key])
            return lamprey_refuse(&parser->why, "the section for %d ranks lacks \"%s\"",
                                  (int)parser->ranks,
                                  key == LINK_KEY ? "link" : lamprey_algorithms[key].name);
    memset(parser->has_key, 0, sizeof parser->has_key);
    return true;
}

static bool open_section(struct parser *parser, const char *value) {
    if (!close_section(parser))
        return false;
    if (!lamprey_text_number(value, 2, LAMPREY_MAX_RANKS, &parser->ranks))
        return lamprey_refuse(&parser->why, "expected 2 to %d ranks", LAMPREY_MAX_RANKS);
    struct lamprey_tuned *section = &parser->tuning->by_ranks[parser->ranks];
    if (section->is_present)
        return lamprey_refuse(&parser->why, "there is such a section already");
    section->is_present = true;
    return true;
}

static bool take_link(struct parser *parser, const char *value, enum lamprey_link *link) {
    for (*link = 0; *link < LAMPREY_LINK_NONE; ++*link)
        if (strcasecmp(value, lamprey_link_names[*link]) == 0)
            return true;
    return lamprey_refuse(&parser->why, "expected nvlink, pcie or same-gpu");
}

static bool take_section_key(struct parser *parser, const char *name, const char *value) {
    uint64_t key = LINK_KEY;
    if (strcasecmp(name, "link") != 0 && !lamprey_text_algorithm(name, &key))
        return lamprey_refuse(&parser->why, "expected gpu, ranks, link or an algorithm's name");
    if (parser->ranks == 0)
        return lamprey_refuse(&parser->why, "a line such as \"ranks = 4\" must come first");
    if (parser->has_key[key])
        return lamprey_refuse(&parser->why, "the section has that key already");
    parser->has_key[key] = true;
    struct lamprey_tuned *section = &parser->tuning->by_ranks[parser->ranks];
    if (key == LINK_KEY)
        return take_link(parser, value, &section->link);
    return lamprey_text_size(value, &section->limits.bytes[key]) ||
           lamprey_refuse(&parser->why, "expected " LAMPREY_EXPECTED_SIZE);
}

static bool take_line(struct parser *parser, const char *line) {
    char key[LINE_BYTES];
    squeeze(line, key);
    if (key[0] == '\0')
        return true;
    char *value = strchr(key, '=');
    if (value == NULL)
        return lamprey_refuse(&parser->why, "expected KEY = VALUE");
    *value++ = '\0';
    if (!parser->has_format)
        return take_format(parser, key, value);
    if (strcasecmp(key, "gpu") == 0)
        return take_gpu(parser, strchr(line, '=') + 1);
    return strcasecmp(key, "ranks") == 0 ? open_section(parser, value)
                                         : take_section_key(parser, key, value);
}

/* Copies the next line, less its comment and trailing space, and passes its end. */
static bool read_line(const char **text, const char *end, char line[LINE_BYTES]) {
    const char *start = *text;
    const char *stop = start;
    while (stop < end && *stop != '\n' && *stop != '\r')
        stop++;
    *text = stop + (stop < end) + (end - stop > 1 && memcmp(stop, "\r\n", 2) == 0);
    const char *comment = memchr(start, '#', (size_t)(stop - start));
    stop = comment != NULL ? comment : stop;
    while (start < stop && isspace((unsigned char)*start))
        start++;
    while (start < stop && isspace((unsigned char)stop[-1]))
        stop--;
    return snprintf(line, LINE_BYTES, "%.*s", (int)(stop - start), start) < LINE_BYTES;
}

bool lamprey_tuning_parse(const char *text, size_t bytes, struct lamprey_tuning *tuning,
                          struct lamprey_reason *why) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const char *end = text + bytes;
    if (memchr(text, '\0', bytes) != NULL)
        return lamprey_refuse(why, "it is not UTF-8 text");
    if (bytes >= strlen(byte_order_mark) &&
        memcmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);

    *tuning = (struct lamprey_tuning){0};
    struct parser parser = {.tuning = tuning};
    for (int number = 1; text < end; number++) {
        char line[LINE_BYTES];
        if (!read_line(&text, end, line))
            return lamprey_refuse(why, "line %d is too long", number);
        if (!take_line(&parser, line))
            return lamprey_refuse(why, "line %d, \"%.60s\": %.150s", number, line, parser.why.text);
    }
    if (!close_section(&parser))
        return lamprey_refuse(why, "%s", parser.why.text);
    if (parser.ranks == 0)
        return lamprey_refuse(why, "it holds no limits");
    return tuning->gpu[0] != '\0' || lamprey_refuse(why, "it lacks a line \"gpu = NAME\"");
}

static bool refuse_unreadable(struct lamprey_reason *why) {
    char buffer[64];
    return lamprey_refuse(why, "it cannot be read: %s", strerror_r(errno, buffer, sizeof buffer));
}

static bool parse_file(int file, struct lamprey_tuning *tuning, struct lamprey_reason *why) {
    struct stat status;
    if (fstat(file, &status) != 0)
        return refuse_unreadable(why);
    if (!S_ISREG(status.st_mode) || status.st_size > LARGEST_FILE_BYTES)
        return lamprey_refuse(why, "it is not an ordinary file of at most 64 KiB");
    char *text = malloc(LARGEST_FILE_BYTES);
    const ssize_t bytes = text != NULL ? read(file, text, LARGEST_FILE_BYTES) : -1;
    const bool parsed = bytes >= 0 ? lamprey_tuning_parse(text, (size_t)bytes, tuning, why)
                                   : refuse_unreadable(why);
    free(text);
    return parsed;
}

bool lamprey_tuning_load(const char *path, struct lamprey_tuning *tuning,
                         struct lamprey_reason *why) {
    /* Opening a pipe would otherwise wait for a writer. */
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return refuse_unreadable(why);
    const bool parsed = parse_file(file, tuning, why);
    close(file);
    return parsed;
}

bool lamprey_tuning_find(const struct lamprey_tuning *tuning, const char *gpu, int ranks,
                         enum lamprey_link link, struct lamprey_limits *limits,
                         struct lamprey_reason *why) {
    char wanted[LINE_BYTES];
    char present[LINE_BYTES];
    squeeze(tuning->gpu, wanted);
    squeeze(gpu, present);
    if (strcasecmp(wanted, present) != 0)
        return lamprey_refuse(why, "it is for \"%.80s\", and this GPU is \"%.80s\"", tuning->gpu,
                              gpu);
    const struct lamprey_tuned *section = &tuning->by_ranks[ranks];
    if (!section->is_present)
        return lamprey_refuse(why, "it has no section for %d ranks", ranks);
    if (section->link != link)
        return lamprey_refuse(why, "its link for %d ranks is %s, and theirs is %s", ranks,
                              lamprey_link_names[section->link], lamprey_link_names[link]);
    *limits = section->limits;
    return true;
}
