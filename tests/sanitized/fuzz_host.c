/* A real host, whose guests follow the input. */
#include "plugin/core/channel.h"
#include "tests/sanitized/script.h"

int real_listen(const char *name) ORIGINAL_OF(lamprey_channel_listen);
int listen_and_send_guests(const char *name) WRAPPER_OF(lamprey_channel_listen);

int listen_and_send_guests(const char *name) {
    const int listener = real_listen(name);
    REQUIRE(listener >= 0, "the last meeting kept its name");
    for (int seat = 1; seat < script.seats; seat++) {
        const int socket = lamprey_channel_connect(name);
        REQUIRE(socket >= 0, "a guest cannot connect");
        for (enum script_step step = SCRIPT_DATA; step < SCRIPT_STEPS; step++)
            script_say_round(socket, step, seat, 1);
        script_finish(socket);
    }
    return listener;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    script_begin(data, size);
    struct lamprey_meeting meeting;
    struct lamprey_reason why;
    REQUIRE(script_open(&meeting, &why) && meeting.seat == 0, "it did not become the host");
    const bool ready = script_run_rounds(&meeting, &why);

    /* A guest votes before it says so, and a good one never fails to. */
    const bool all_voted = script.first_bad_step == SCRIPT_STEPS || fuzz_take_byte(&script.input);
    for (int seat = all_voted ? 1 : 2; seat < script.seats; seat++)
        lamprey_board_vote(meeting.board);
    const bool on = lamprey_meeting_conclude(&meeting, ready, &why);
    REQUIRE(on == (ready && all_voted), "the verdict is not that of the votes");
    if (!on)
        fuzz_require_reason(&why);
    lamprey_board_unmap(meeting.board);
    script_end();
    return 0;
}
