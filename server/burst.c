#include "server/burst.h"

#include <stdlib.h>
#include <string.h>

#include "server/execution.h"
#include "server/protocol/mailbox.h"
#include "server/state.h"

/* The client can defeat a wake-up, so the thread also looks for itself whether it should end. */
#define RECHECK_NS UINT64_C(1000000000)

typedef struct nnd_burst {
    nnd_object object;
    nnd_compilation *compilation;
    nnd_memory *memory;
    nn_mailbox *mailbox;
    atomic_bool withdrawn;

    /* The execution in progress. */
    nnd_job job;
    nnd_execution *execution;
    nnd_state *state;
    execution_run run;
    nn_error error;
    int code;
} nnd_burst;

static void withdraw(nnd_object *object) {
    nnd_burst *self = (nnd_burst *)object;
    self->withdrawn = true;
    self->job.control.cancelled = true;
    nn_bell_interrupt(&self->mailbox->request_bell);
}

static void destroy(nnd_object *object) {
    nnd_burst *self = (nnd_burst *)object;
    object_release(self->compilation);
    object_release(self->memory);
}

static const object_class burst_class = {OBJECT_BURST, withdraw, destroy};

static void perform(nnd_job *job) {
    nnd_burst *self = (nnd_burst *)((char *)job - offsetof(nnd_burst, job));
    self->code = nn_control_check(&job->control, &self->error);
    if (!self->code) self->code = execution_perform(self->execution, &self->run, &self->error);
}

/* The barrier keeps the compiler from going back to the shared bytes after they are checked. */
static void read_once(void *copy, const void *shared, size_t size) {
    memcpy(copy, shared, size);
    atomic_signal_fence(memory_order_seq_cst);
}

static int read_state(nnd_burst *self, nn_error *error) {
    nn_mailbox_state named;
    read_once(&named, &self->mailbox->state, sizeof named);
    if (!named.handle) return 0;
    NN_TRY(client_find(self->object.client, named.handle, OBJECT_STATE, &self->state, error));
    self->run.request.state = self->state->held;
    self->run.request.versions = (nn_versions){named.from, named.to};
    return 0;
}

static int read_request(nnd_burst *self, nn_error *error) {
    nn_mailbox_request asked;
    read_once(&asked, &self->mailbox->request, sizeof asked);
    uint64_t count = (uint64_t)asked.input_count + asked.output_count;
    if (count > NN_MAILBOX_PLACEMENTS)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                       "a mailbox holds at most %d inputs and outputs", NN_MAILBOX_PLACEMENTS);
    NN_TRY(execution_allocate(self->compilation, asked.input_count, asked.output_count,
                              &self->execution, error));
    for (uint32_t i = 0; i < count; i++)
        read_once(&self->execution->bindings[i].place, &self->mailbox->placements[i],
                  sizeof(nn_placement));
    self->job.control.deadline_ns = nn_deadline_after(asked.timeout_ns);
    self->run.request.loop_timeout_ns = asked.loop_timeout_ns;
    NN_TRY(read_state(self, error));
    return execution_bind(self->execution, error);
}

static void serve_request(nnd_burst *self) {
    nnd_service *service = self->object.client->service;
    nn_mailbox *mailbox = self->mailbox;
    self->run = (execution_run){.request.control = &self->job.control, .arrival_ns = nn_now_ns()};
    self->execution = NULL;
    self->state = NULL;
    self->job.control.cancelled = false;
    bool refused = self->withdrawn || service->draining;
    self->code = refused ? 0 : read_request(self, &self->error);
    if (!refused && !self->code) scheduler_run_here(service->scheduler, &self->job);
    if (refused || self->withdrawn)
        self->code = nn_fail(&self->error, ANEURALNETWORKS_DEAD_OBJECT, "%s",
                             service->draining ? "the daemon is shutting down"
                                               : "the burst has been released");

    const nn_request *done = &self->run.request;
    for (uint32_t i = 0; i < done->output_count; i++)
        mailbox->placements[done->input_count + i].shape = done->outputs[i].shape;
    mailbox->code = self->code;
    mailbox->compute_ns = self->run.compute_ns;
    if (self->code) strncpy(mailbox->message, self->error.message, sizeof mailbox->message);
    free(self->run.arguments);
    object_release(self->execution);
    object_release(self->state);
}

/* A burst takes two cores while both its ends spin. */
static bool core_is_free(const nnd_service *service) {
    scheduler_load load = scheduler_describe(service->scheduler);
    return 2 * (load.running + load.waiting + 1) <= service->cores;
}

static void *serve(void *argument) {
    nnd_burst *self = argument;
    nnd_client *client = self->object.client;
    bool spin = false;
    nn_spinner spinner = {0};
    for (uint32_t served = 0; !self->withdrawn;) {
        uint32_t asked =
            nn_bell_wait(&self->mailbox->request_bell, served, spin ? &spinner : NULL, RECHECK_NS);
        spin = false;
        if (asked == served) continue;
        client->unanswered++;
        serve_request(self);
        /* After a long run the client is asleep, and needs this core to wake on. */
        spin = self->run.compute_ns < NN_SPIN_NS && core_is_free(client->service);
        self->mailbox->may_spin = spin;
        nn_bell_ring(&self->mailbox->reply_bell, served = asked);
        client->unanswered--;
    }
    object_release(self);
    return NULL;
}

int burst_create(nnd_request *request, nn_error *error) {
    nnd_client *client = request->client;
    const json_object *params = request->params;
    NN_TRY(object_create(client, &burst_class, sizeof(nnd_burst), &request->subject, error));
    nnd_burst *self = request->subject;
    NN_TRY(client_find_named(client, params, OBJECT_COMPILATION, &self->compilation, error));
    NN_TRY(client_find_named(client, params, OBJECT_MEMORY, &self->memory, error));
    const nnd_memory *memory = self->memory;
    if (!memory->writable || memory->size < sizeof(nn_mailbox) || memory->data != memory->mapping)
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                       "a mailbox needs %zu writable bytes that start on a page",
                       sizeof(nn_mailbox));
    self->mailbox = memory->mapping;
    self->job.flow = &client->account->flows[self->compilation->priority];
    self->job.run = perform;

    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, object_retain(self)) != 0) {
        object_release(self);
        return nn_fail(error, ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT,
                       "cannot start a thread for the burst");
    }
    pthread_detach(thread);
    int code = request_return_object(request, self, error);
    if (code) withdraw(&self->object);
    return code;
}

int burst_cancel(nnd_request *request, nn_error *error) {
    NN_TRY(client_find_named(request->client, request->params, OBJECT_BURST, &request->subject,
                             error));
    ((nnd_burst *)request->subject)->job.control.cancelled = true;
    return 0;
}
