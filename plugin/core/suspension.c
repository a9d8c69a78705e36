#include "plugin/core/suspension.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "plugin/core/channel.h"
#include "plugin/core/clock.h"
#include "plugin/core/team.h"

/* After the caller's barrier every offer is in the mailbox, or will never come. */
enum { MAIL_WAIT_MS = 1000 };

struct address {
    char text[64];
};

static struct address mailbox_of(const struct lamprey_team *team, int seat) {
    struct address address;
    snprintf(address.text, sizeof address.text, "lamprey/%u/%016" PRIx64 "/seat%d", geteuid(),
             lamprey_board_token(team->board), seat);
    return address;
}

void lamprey_suspension_prepare(struct lamprey_team *team) {
    struct lamprey_suspension *suspension = &team->suspension;
    if (suspension->step != LAMPREY_IN_USE)
        return;
    suspension->mailbox = lamprey_channel_listen(mailbox_of(team, team->seat).text);
    if (suspension->mailbox < 0)
        return;
    suspension->step = LAMPREY_PREPARED;
    lamprey_board_set_suspending(team->board, team->seat, true);
}

void lamprey_suspension_end(struct lamprey_team *team) {
    if (team->suspension.step != LAMPREY_IN_USE)
        lamprey_channel_close(team->suspension.mailbox);
    team->suspension = (struct lamprey_suspension){.step = LAMPREY_IN_USE};
}

static void withdraw(struct lamprey_team *team) {
    lamprey_board_set_suspending(team->board, team->seat, false);
    lamprey_suspension_end(team);
}

void lamprey_suspension_cancel(struct lamprey_team *team) {
    if (team->suspension.step == LAMPREY_PREPARED)
        withdraw(team);
}

void lamprey_suspension_release(struct lamprey_team *team) {
    if (team->suspension.step != LAMPREY_PREPARED)
        return;
    if (!lamprey_board_all_suspending(team->board, team->plan.ranks)) {
        withdraw(team);
        return;
    }
    /* The peers count on this rank's offer from here on, whatever becomes of the unmapping. */
    team->suspension.step = LAMPREY_RELEASED;
    struct lamprey_visit visit;
    if (lamprey_visit_begin(team->context, &visit) != CUDA_SUCCESS)
        return;
    lamprey_order_await(&team->order);
    lamprey_scratch_unmap(&team->scratch);
    /* Pairs with the load in the watch. */
    atomic_fetch_add(&team->watch.restarts, 1);
    lamprey_visit_end(&visit);
}

static bool post(const struct lamprey_team *team, int seat, int file, struct lamprey_reason *why) {
    const int socket = lamprey_channel_connect(mailbox_of(team, seat).text);
    const bool sent =
        socket >= 0 && lamprey_channel_send(socket, &team->seat, sizeof team->seat, &file, 1);
    if (socket >= 0)
        close(socket);
    return sent || lamprey_refuse(why, "a rank cannot be reached");
}

static CUresult create_own(struct lamprey_team *team, int *file) {
    struct lamprey_visit visit;
    LAMPREY_TRY(lamprey_visit_begin(team->context, &visit));
    const CUresult result =
        lamprey_scratch_create(&team->scratch, &team->plan, team->order.side, team->seat, file);
    if (result != CUDA_SUCCESS)
        lamprey_scratch_unmap(&team->scratch);
    lamprey_visit_end(&visit);
    return result;
}

void lamprey_suspension_offer(struct lamprey_team *team) {
    struct lamprey_suspension *suspension = &team->suspension;
    if (suspension->step != LAMPREY_RELEASED)
        return;
    suspension->failure.text[0] = '\0';
    int file = -1;
    if (!lamprey_driver_check(create_own(team, &file), "allocating shared GPU memory",
                              &suspension->failure))
        return;
    suspension->step = LAMPREY_OFFERED;
    for (int seat = 0; seat < team->plan.ranks; seat++)
        if (seat != team->seat)
            post(team, seat, file, &suspension->failure);
    close(file);
}

static bool take_offer(struct lamprey_team *team, int64_t deadline, struct lamprey_reason *why) {
    int seat;
    int file;
    const int socket = lamprey_channel_accept(team->suspension.mailbox, deadline);
    const bool received =
        socket >= 0 && lamprey_channel_receive(socket, deadline, &seat, sizeof seat, &file, 1);
    if (socket >= 0)
        close(socket);
    if (!received)
        return lamprey_refuse(why, "another rank did not share its GPU memory again");
    const bool is_expected = seat >= 0 && seat < team->plan.ranks && !team->scratch.is_mapped[seat];
    const CUresult result =
        is_expected ? lamprey_scratch_import(&team->scratch, seat, file) : CUDA_ERROR_INVALID_VALUE;
    close(file);
    return lamprey_driver_check(result, "mapping a peer's GPU memory", why);
}

static bool take_offers(struct lamprey_team *team, struct lamprey_reason *why) {
    struct lamprey_visit visit;
    if (!lamprey_driver_check(lamprey_visit_begin(team->context, &visit), "choosing the GPU", why))
        return false;
    bool taken = true;
    for (int peer = 1; taken && peer < team->plan.ranks; peer++)
        taken = take_offer(team, lamprey_clock_ms() + MAIL_WAIT_MS, why);
    lamprey_visit_end(&visit);
    return taken;
}

bool lamprey_suspension_restore(struct lamprey_team *team, struct lamprey_reason *why) {
    if (team->suspension.step < LAMPREY_RELEASED)
        return true;
    *why = team->suspension.failure;
    const bool restored = why->text[0] == '\0' && take_offers(team, why);
    withdraw(team);
    return restored;
}
