/* A real guest, whose host follows the input, in its messages and in the board that it hands out.
 */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugin/core/channel.h"
#include "plugin/core/clock.h"
#include "tests/sanitized/script.h"

enum board_kind { GOOD_BOARD, SCRIBBLED_BOARD, RESIZED_BOARD, NO_BOARD, BOARD_CHOICES = 8 };

/* As a real host sends it to seat 1, so that its layout need not be known here. */
static struct {
    uint8_t data[64];
    size_t bytes;
} good_welcome;

static struct host {
    int listener;
    int board_kind;
    bool changed_the_welcome;
} host;

int real_listen(const char *name) ORIGINAL_OF(lamprey_channel_listen);
int real_connect(const char *name) ORIGINAL_OF(lamprey_channel_connect);
bool real_send(int socket, const void *data, size_t bytes, const int *files, int file_count)
    ORIGINAL_OF(lamprey_channel_send);
int listen_after_host(const char *name) WRAPPER_OF(lamprey_channel_listen);
int connect_and_answer(const char *name) WRAPPER_OF(lamprey_channel_connect);
bool send_and_learn(int socket, const void *data, size_t bytes, const int *files, int file_count)
    WRAPPER_OF(lamprey_channel_send);

bool send_and_learn(int socket, const void *data, size_t bytes, const int *files, int file_count) {
    if (good_welcome.bytes == 0) {
        REQUIRE(bytes <= sizeof good_welcome.data, "the welcome has outgrown its room");
        memcpy(good_welcome.data, data, bytes);
        good_welcome.bytes = bytes;
    }
    return real_send(socket, data, bytes, files, file_count);
}

int listen_after_host(const char *name) {
    host.listener = real_listen(name);
    REQUIRE(host.listener >= 0, "the last meeting kept its name");
    if (good_welcome.bytes != 0)
        return real_listen(name);
    /* This once the real rank is the host, with a guest that only listens. */
    script_finish(real_connect(name));
    return host.listener;
}

static void learn_the_welcome(void) {
    struct lamprey_meeting meeting;
    struct lamprey_reason why;
    script_begin(NULL, 0);
    REQUIRE(script_open(&meeting, &why) && good_welcome.bytes != 0, "a host sent no welcome");
    lamprey_meeting_conclude(&meeting, true, &why);
    lamprey_board_unmap(meeting.board);
    script_end();
}

static void scribble_on(int file, off_t size) {
    for (int strokes = fuzz_take_byte(&script.input) % 8; strokes >= 0; strokes--) {
        const off_t page = fuzz_take_byte(&script.input);
        const off_t start = (page * 256 + fuzz_take_byte(&script.input)) % size;
        uint8_t stroke[512];
        const off_t length = 1 + 2 * fuzz_take_byte(&script.input);
        memset(stroke, fuzz_take_byte(&script.input), sizeof stroke);
        REQUIRE(pwrite(file, stroke, length < size - start ? length : size - start, start) > 0,
                "cannot write");
    }
}

static int make_board(void) {
    host.board_kind = fuzz_take_byte(&script.input) % BOARD_CHOICES;
    if (host.board_kind == NO_BOARD)
        return dup(host.listener);
    const int file = lamprey_board_create_file();
    struct stat good;
    REQUIRE(file >= 0 && fstat(file, &good) == 0, "cannot make a board");
    if (host.board_kind == SCRIBBLED_BOARD)
        scribble_on(file, good.st_size);
    if (host.board_kind == RESIZED_BOARD)
        MUST(ftruncate(file, good.st_size + ((int8_t)fuzz_take_byte(&script.input) | 1)));
    return file;
}

int connect_and_answer(const char *name) {
    const int guest = real_connect(name);
    const int socket = lamprey_channel_accept(host.listener, lamprey_clock_ms());
    REQUIRE(guest >= 0 && socket >= 0, "the guest cannot connect");

    uint8_t welcome[sizeof good_welcome.data];
    memcpy(welcome, good_welcome.data, sizeof welcome);
    for (int changes = fuzz_take_byte(&script.input) % 4; changes > 0; changes--) {
        const size_t at = fuzz_take_byte(&script.input) % good_welcome.bytes;
        welcome[at] = fuzz_take_byte(&script.input);
    }
    host.changed_the_welcome = memcmp(welcome, good_welcome.data, sizeof welcome) != 0;
    const int board = make_board();
    script_say(socket, SCRIPT_WELCOME, welcome, good_welcome.bytes, board, 1);
    close(board);
    close(host.listener);
    for (enum script_step step = SCRIPT_DATA; step < SCRIPT_STEPS; step++)
        script_say_round(socket, step, 0, script.seats);
    script_finish(socket);
    return guest;
}

static void take_part(struct lamprey_meeting *meeting, struct lamprey_reason *why) {
    REQUIRE(meeting->seat > 0 && meeting->seat < script.seats, "it took seat %d", meeting->seat);
    const bool ready = script_run_rounds(meeting, why);
    const bool all_voted = script.first_bad_step == SCRIPT_STEPS;
    for (int seat = all_voted ? 1 : 2; seat < script.seats; seat++)
        lamprey_board_vote(meeting->board);
    const bool on = lamprey_meeting_conclude(meeting, ready, why);
    lamprey_board_unmap(meeting->board);
    /* A board can say anything, also a veto without a reason. It must only do no harm. */
    if (host.board_kind == SCRIBBLED_BOARD)
        return;
    REQUIRE(on == all_voted, "the verdict is not that of the votes");
    if (!on)
        fuzz_require_reason(why);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (good_welcome.bytes == 0)
        learn_the_welcome();
    script_begin(data, size);
    struct lamprey_meeting meeting;
    struct lamprey_reason why;
    const bool met = script_open(&meeting, &why);
    const bool could_meet = script.first_bad_step != SCRIPT_WELCOME &&
                            host.board_kind != RESIZED_BOARD && host.board_kind != NO_BOARD;
    REQUIRE(met == could_meet || (host.changed_the_welcome && !met), "it %s",
            met ? "took a bad welcome" : "refused a good welcome");
    if (met)
        take_part(&meeting, &why);
    script_end();
    return 0;
}
