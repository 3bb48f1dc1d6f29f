#include "bindings/c/remote/burst.h"

#include <stdlib.h>
#include <string.h>

/* A futex cannot tell that the daemon has died, so a long wait looks up this often. */
#define RECHECK_NS UINT64_C(20000000)

/* Each takes a thread in the daemon, and counts against the bursts that a program may ask for. */
enum { MOST_STANDING_BURSTS = 8, EXECUTIONS_BEFORE_STANDING_BURST = 3 };

nn_remote_burst *nn_burst_create(nn_link *link, uint32_t compilation) {
    nn_remote_burst *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->link = nn_link_retain(link);
    self->block = nn_block_create(link, sizeof(nn_mailbox));
    if (self->block) {
        nn_exchange exchange = {NN_BURST_CREATE, nn_params_with("compilation", compilation)};
        nn_json_put_number(exchange.params, "memory", self->block->handle);
        nn_error refusal; /* Past the daemon's limits, the socket still works. */
        nn_link_create_object(link, &exchange, &self->handle, &refusal);
    }
    return self;
}

void nn_burst_destroy(nn_remote_burst *self) {
    nn_link_release_object(self->link, self->handle);
    nn_block_destroy(self->block);
    nn_link_release(self->link);
    free(self);
}

nn_remote_burst *nn_standing_take(nn_standing_burst *self, nn_link *link, uint32_t compilation) {
    if (atomic_exchange(&self->taken, true)) return NULL;
    if (!self->burst && ++self->executions > EXECUTIONS_BEFORE_STANDING_BURST) {
        if (++link->standing_bursts <= MOST_STANDING_BURSTS)
            self->burst = nn_burst_create(link, compilation);
        if (!self->burst) link->standing_bursts--;
    }
    if (self->burst && self->burst->handle) return self->burst;
    nn_standing_give_back(self);
    return NULL;
}

void nn_standing_give_back(nn_standing_burst *self) {
    self->taken = false;
}

void nn_standing_clear(nn_standing_burst *self) {
    if (!self->burst) return;
    self->burst->link->standing_bursts--;
    nn_burst_destroy(self->burst);
}

/* It waits for the daemon's word, so that the cancellation cannot strike the next execution. */
static void cancel(const nn_remote_burst *self) {
    nn_exchange exchange = {NN_BURST_CANCEL, nn_params_with("burst", self->handle)};
    nn_error ignored;
    nn_link_call(self->link, &exchange, &ignored);
    nn_exchange_clear(&exchange);
}

static int await_reply(nn_remote_burst *self, nn_bell *bell, const nn_control *control,
                       nn_error *error) {
    uint32_t previous = self->sequence - 1;
    for (nn_spinner *spinner = self->spin ? &self->spinner : NULL;
         nn_bell_wait(bell, previous, spinner, RECHECK_NS) != self->sequence; spinner = NULL) {
        if (nn_link_check_alive(self->link, error) && bell->sequence != self->sequence)
            return error->code;
        if (control->cancelled) cancel(self);
    }
    return 0;
}

int nn_burst_execute(nn_remote_burst *self, const nn_placement *places, nn_backend_request *request,
                     nn_error *error) {
    const nn_request *asked = &request->request;
    nn_mailbox *mailbox = (nn_mailbox *)self->block->region->data;
    if (self->link->retired) NN_TRY(nn_link_check_alive(self->link, error));
    mailbox->request = (nn_mailbox_request){nn_remaining_ns(asked->control), asked->loop_timeout_ns,
                                            asked->input_count, asked->output_count};
    memcpy(mailbox->placements, places,
           (asked->input_count + asked->output_count) * sizeof *places);
    nn_bell_ring(&mailbox->request_bell, ++self->sequence);
    NN_TRY(await_reply(self, &mailbox->reply_bell, asked->control, error));

    request->compute_ns = mailbox->compute_ns;
    self->spin = mailbox->may_spin;
    for (uint32_t i = 0; i < asked->output_count; i++) {
        nn_shape shape = mailbox->placements[asked->input_count + i].shape;
        if (shape.rank <= NN_MAX_RANK) asked->outputs[i].shape = shape;
    }
    if (mailbox->code == ANEURALNETWORKS_DEAD_OBJECT) self->link->retired = true;
    if (!mailbox->code) return 0;
    return nn_fail(error, mailbox->code, "%.*s", (int)sizeof mailbox->message - 1,
                   mailbox->message);
}
