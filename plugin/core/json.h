#ifndef LAMPREY_CORE_JSON_H
#define LAMPREY_CORE_JSON_H

#include <stdio.h>

/* A quoted string, or null for NULL. A byte that is no part of valid UTF-8 becomes U+FFFD. */
void lamprey_json_string(FILE *file, const char *text);

#endif
