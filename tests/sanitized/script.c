#include "tests/sanitized/script.h"

#include <fcntl.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "plugin/core/channel.h"
#include "plugin/core/clock.h"

enum { DEADLINE_MS = 20000 };

/* Most values of a byte mean none of these, or few inputs would get past the first message. */
enum slip { OTHER_SIZE = 1, OTHER_FILES, RAW_BYTES, SILENCE, SLIP_CHOICES = 16 };

struct script script;

static struct ledger {
    int files_before;
    int64_t start_ms;
    int sockets[LAMPREY_MAX_RANKS];
    int socket_count;
} ledger;

void script_begin(const uint8_t *data, size_t size) {
    ledger =
        (struct ledger){.files_before = fuzz_count_open_files(), .start_ms = lamprey_clock_ms()};
    script = (struct script){.input = {data, size}, .first_bad_step = SCRIPT_STEPS};
    script.seats = 2 + fuzz_take_byte(&script.input) % (LAMPREY_MAX_RANKS - 1);
    script.bytes_each = 1 + fuzz_take_byte(&script.input) % SCRIPT_MOST_BYTES_EACH;
    const uint8_t salt = fuzz_take_byte(&script.input);
    for (size_t i = 0; i < sizeof script.data; i++)
        script.data[i] = (uint8_t)(salt + i + i / 256);
}

void script_say(int socket, enum script_step step, const void *data, size_t bytes, int file,
                int file_count) {
    uint8_t message[2 * sizeof script.data] = {0};
    memcpy(message, data, bytes);
    size_t sent_bytes = bytes;
    int sent_files = file_count;
    const int slip = fuzz_take_byte(&script.input) % SLIP_CHOICES;
    if (slip == OTHER_SIZE || slip == RAW_BYTES)
        sent_bytes = (bytes + (size_t)(int8_t)fuzz_take_byte(&script.input)) % sizeof message;
    if (slip == OTHER_FILES)
        sent_files = fuzz_take_byte(&script.input) % (LAMPREY_MAX_RANKS + 1);

    /* These fail once the socket has fallen silent. */
    if (slip == SILENCE) {
        shutdown(socket, SHUT_WR);
    } else if (slip == RAW_BYTES) {
        for (size_t i = 0; i < sent_bytes && script.input.size > 0; i++)
            message[i] = fuzz_take_byte(&script.input);
        send(socket, message, sent_bytes, MSG_NOSIGNAL);
    } else {
        int files[LAMPREY_MAX_RANKS];
        for (int i = 0; i < LAMPREY_MAX_RANKS; i++)
            files[i] = file;
        lamprey_channel_send(socket, message, sent_bytes, files, sent_files);
    }
    const bool is_bad =
        slip == SILENCE || slip == RAW_BYTES || sent_bytes != bytes || sent_files != file_count;
    if (is_bad && step < script.first_bad_step)
        script.first_bad_step = step;
}

void script_say_round(int socket, enum script_step step, int first, int count) {
    const size_t bytes_each = step == SCRIPT_DATA ? script.bytes_each : 1;
    script_say(socket, step, script.data + first * bytes_each, count * bytes_each, STDERR_FILENO,
               step == SCRIPT_FILES ? count : 0);
}

void script_finish(int socket) {
    shutdown(socket, SHUT_WR);
    ledger.sockets[ledger.socket_count++] = socket;
}

bool script_open(struct lamprey_meeting *meeting, struct lamprey_reason *why) {
    static uint64_t key;
    REQUIRE(key != 0 || getrandom(&key, sizeof key, 0) == sizeof key, "no random key");
    *why = fuzz_unset_reason();
    if (lamprey_meeting_open(key, script.seats, DEADLINE_MS, meeting, why))
        return true;
    fuzz_require_reason(why);
    REQUIRE(meeting->board == NULL, "a failed meeting keeps its board");
    return false;
}

static bool check_step(enum script_step step, bool succeeded, const struct lamprey_reason *why) {
    REQUIRE(succeeded == (step < script.first_bad_step), "step %d %s", step,
            succeeded ? "took a bad message" : "refused good messages");
    if (!succeeded)
        fuzz_require_reason(why);
    return succeeded;
}

bool script_run_rounds(struct lamprey_meeting *meeting, struct lamprey_reason *why) {
    /* Of the exact size, for the sanitizer to guard. */
    uint8_t all[script.seats * script.bytes_each];
    const uint8_t *own = script.data + meeting->seat * script.bytes_each;
    if (!check_step(SCRIPT_DATA, lamprey_meeting_gather(meeting, own, script.bytes_each, all, why),
                    why))
        return false;
    REQUIRE(memcmp(all, script.data, sizeof all) == 0, "the data is not what the seats gave");

    int files[script.seats];
    if (!check_step(SCRIPT_FILES, lamprey_meeting_gather_files(meeting, STDERR_FILENO, files, why),
                    why))
        return false;
    for (int seat = 0; seat < script.seats; seat++)
        REQUIRE(fcntl(files[seat], F_GETFD) == FD_CLOEXEC && close(files[seat]) == 0,
                "seat %d's file is missing, or would pass to another program", seat);
    return true;
}

void script_end(void) {
    for (int i = 0; i < ledger.socket_count; i++)
        close(ledger.sockets[i]);
    REQUIRE(fuzz_count_open_files() == ledger.files_before, "a file was left open");
    REQUIRE(lamprey_clock_ms() - ledger.start_ms < DEADLINE_MS, "it waited for the deadline");
}
