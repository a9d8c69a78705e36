/*
 * Stands between the plugin and two of libc's socket calls, so that a test can follow a set-up
 * without knowing its names or its rounds. The program must be linked with -rdynamic.
 */
#ifndef LAMPREY_TESTS_WIRETAP_H
#define LAMPREY_TESTS_WIRETAP_H

enum wiretap_damage {
    WIRETAP_INTACT,
    WIRETAP_SHORT,
    WIRETAP_OVERSIZED,
    WIRETAP_GARBLED,
    WIRETAP_WRONG_FILES, /* none where some belong, and one where none does */
    WIRETAP_DAMAGES
};

/* Any may be NULL. Forked ranks inherit them. */
struct wiretap {
    void (*before_bind)(void);
    void (*after_bind)(const char *abstract_name); /* if it succeeded */
    enum wiretap_damage (*before_send)(void);
};

extern struct wiretap wiretap;

#endif
