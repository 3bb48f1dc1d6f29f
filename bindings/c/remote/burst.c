#include "bindings/c/remote/burst.h"

#include <stdlib.h>
#include <string.h>

#include "bindings/c/remote/state.h"

/* Each takes a thread in the daemon, and counts against the bursts that a program may ask for. */
enum { MOST_STANDING_BURSTS = 8, EXECUTIONS_BEFORE_STANDING_BURST = 3 };

nn_remote_burst *nn_burst_create(nn_link *link, uint32_t compilation) {
    nn_remote_burst *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->link = nn_link_retain(link);
    self->compilation = compilation;
    return self;
}

/* This also cancels the execution that the daemon has begun. */
static void close_mailbox(nn_remote_burst *self) {
    nn_link_release_object(self->link, self->handle);
    nn_block_destroy(self->block);
    self->block = NULL;
    self->handle = self->sequence = 0;
}

bool nn_burst_open(nn_remote_burst *self, const nn_control *control) {
    if (self->handle || self->refused) return self->handle;
    self->block = nn_block_create(self->link, sizeof(nn_mailbox), control);
    if (self->block) {
        nn_exchange exchange = {NN_BURST_CREATE, nn_params_with("compilation", self->compilation),
                                .control = control};
        nn_json_put_number(exchange.params, "memory", self->block->handle);
        nn_error refusal; /* Past the daemon's limits, the socket still works. */
        nn_link_create_object(self->link, &exchange, &self->handle, &refusal);
    }
    if (self->handle) return true;
    close_mailbox(self);
    self->refused = !nn_control_stopped(control);
    return false;
}

void nn_burst_destroy(nn_remote_burst *self) {
    close_mailbox(self);
    nn_link_release(self->link);
    free(self);
}

nn_remote_burst *nn_standing_take(nn_standing_burst *self, nn_link *link, uint32_t compilation,
                                  const nn_control *control) {
    if (atomic_exchange(&self->taken, true)) return NULL;
    if (!self->burst && ++self->executions > EXECUTIONS_BEFORE_STANDING_BURST) {
        if (++link->standing_bursts <= MOST_STANDING_BURSTS)
            self->burst = nn_burst_create(link, compilation);
        if (!self->burst) link->standing_bursts--;
    }
    if (self->burst && nn_burst_open(self->burst, control)) return self->burst;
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

/* A futex cannot tell that the daemon has died or stopped, so a long wait looks up every slice. */
static int await_reply(nn_remote_burst *self, nn_bell *bell, const nn_control *control,
                       nn_error *error) {
    uint32_t previous = self->sequence - 1;
    for (nn_spinner *spinner = self->spin ? &self->spinner : NULL;
         nn_bell_wait(bell, previous, spinner, NN_SLICE_NS) != self->sequence; spinner = NULL) {
        int code = nn_link_keep_watch(self->link, error);
        if (!code) code = nn_control_check(control, error);
        if (code && bell->sequence != self->sequence) return code;
    }
    return 0;
}

int nn_burst_execute(nn_remote_burst *self, const nn_placement *places, nn_backend_request *request,
                     bool *abandoned, nn_error *error) {
    const nn_request *asked = &request->request;
    nn_mailbox *mailbox = (nn_mailbox *)self->block->region->data;
    if (self->link->retired || self->link->channel.dead)
        NN_TRY(nn_link_check_alive(self->link, error));
    mailbox->request = (nn_mailbox_request){nn_remaining_ns(asked->control), asked->loop_timeout_ns,
                                            asked->input_count, asked->output_count};
    mailbox->state = (nn_mailbox_state){asked->versions.from, asked->versions.to,
                                        nn_remote_state_handle(request->state)};
    memcpy(mailbox->placements, places,
           (asked->input_count + asked->output_count) * sizeof *places);
    nn_bell_ring(&mailbox->request_bell, ++self->sequence);
    if (await_reply(self, &mailbox->reply_bell, asked->control, error)) {
        *abandoned = true;
        close_mailbox(self);
        return error->code;
    }

    request->compute_ns = mailbox->compute_ns;
    self->spin = mailbox->may_spin;
    for (uint32_t i = 0; i < asked->output_count; i++) {
        nn_shape shape = mailbox->placements[asked->input_count + i].shape;
        shape.unranked = false;
        if (shape.rank <= NN_MAX_RANK) asked->outputs[i].shape = shape;
    }
    if (mailbox->code == ANEURALNETWORKS_DEAD_OBJECT) self->link->retired = true;
    if (!mailbox->code) return 0;
    return nn_fail(error, mailbox->code, "%.*s", (int)sizeof mailbox->message - 1,
                   mailbox->message);
}
