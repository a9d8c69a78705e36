#include "plugin/core/json.h"

#include <stdint.h>

/* The bytes of the character at `text`, or 0. libc would decode by the program's locale. */
static int utf8_length(const unsigned char *text) {
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (text[0] < 0x80)
        return 1;
    if (text[0] < 0xc0 || text[0] >= 0xf8)
        return 0;
    const int length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    uint32_t point = text[0] & 0x7fU >> length;
    for (int i = 1; i < length; i++) {
        if (text[i] >> 6 != 2)
            return 0;
        point = point << 6 | (text[i] & 0x3fU);
    }
    return point >= least[length] && point <= 0x10ffff && point >> 11 != 0xd800 >> 11 ? length : 0;
}

void lamprey_json_string(FILE *file, const char *text) {
    if (text == NULL) {
        fputs("null", file);
        return;
    }
    fputc('"', file);
    for (const unsigned char *at = (const unsigned char *)text; *at != '\0';) {
        const int length = utf8_length(at);
        if (length == 0 || *at == '"' || *at == '\\' || *at < ' ')
            fprintf(file, "\\u%04x", length == 0 ? 0xfffd : *at);
        else
            fwrite(at, 1, (size_t)length, file);
        at += length != 0 ? length : 1;
    }
    fputc('"', file);
}
