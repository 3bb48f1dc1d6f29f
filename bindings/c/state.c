#include "bindings/c/state.h"

#include <stdlib.h>
#include <unistd.h>

#include "bindings/c/last_error.h"

static void let_go(nnapid_state *state) {
    if (state->held) state->held->backend->release_state(state->held);
    state->held = NULL;
}

static void destroy(nn_keeper *keeper) {
    let_go((nnapid_state *)keeper);
    free(keeper);
}

int nnapid_state_create(nnapid_state **state) {
    NN_NOT_NULL(state);
    *state = calloc(1, sizeof **state);
    if (!*state) return nn_out_of_memory(nn_last_error());
    (*state)->keeper = (nn_keeper){1, destroy};
    return 0;
}

void nnapid_state_free(nnapid_state *state) {
    if (state) nn_keeper_release(&state->keeper);
}

static int take(nnapid_state *state) {
    NN_NOT_NULL(state);
    if (!atomic_exchange(&state->is_in_use, true)) return 0;
    return NN_REFUSE(BAD_STATE, "the state is in use by another call");
}

static int give_back(nnapid_state *state, int result) {
    atomic_store(&state->is_in_use, false);
    return result;
}

static int check_alive(const nnapid_state *state) {
    if (!state->version || !state->held->backend->check_state(state->held, nn_last_error()))
        return 0;
    return NN_REFUSE(DEAD_OBJECT,
                     "the state was lost with the daemon that held it: start again from a new one");
}

/* Says so if the state's loss is what made a call fail. */
static int explain(const nnapid_state *state, int result) {
    if (result == ANEURALNETWORKS_DEAD_OBJECT) check_alive(state);
    return result;
}

int nnapid_state_check(nnapid_state *state) {
    NN_TRY(take(state));
    return give_back(state, check_alive(state));
}

int nnapid_state_undo(nnapid_state *state) {
    NN_TRY(take(state));
    if (state->version == state->earlier_version)
        return give_back(state, NN_REFUSE(BAD_STATE, "the state has no computation to take back"));
    state->version = state->earlier_version;
    return give_back(state, 0);
}

static nn_versions next_versions(nnapid_state *state) {
    return (nn_versions){state->version, ++state->highest_version};
}

/* A daemon may still be ending a request that this side has cancelled, and has the state till then.
 * `waits` counts the calls. */
static bool should_retry(const nnapid_state *state, int result, uint32_t *waits) {
    enum { PAUSE_US = 2000, MOST_WAITS = 2500 };
    if (result != ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT || !state->may_be_busy ||
        ++*waits > MOST_WAITS)
        return false;
    usleep(PAUSE_US);
    return true;
}

static int copy(nnapid_state *state, nnapid_state *clone) {
    if (!state->version) return 0;
    clone->version = clone->earlier_version = clone->highest_version = state->version;
    int result;
    uint32_t waits = 0;
    do {
        result = state->held->backend->clone_state(state->held, next_versions(state), &clone->held,
                                                   nn_last_error());
    } while (should_retry(state, result, &waits));
    return explain(state, result);
}

int nnapid_state_clone(nnapid_state *state, nnapid_state **clone) {
    NN_TRY(nnapid_state_create(clone));
    int result = take(state);
    if (!result) result = give_back(state, copy(state, *clone));
    if (!result) return 0;
    nnapid_state_free(*clone);
    *clone = NULL;
    return result;
}

static int execute(nnapid_state *state, nn_backend_compilation *compilation,
                   nn_backend_request *request, nn_error *error) {
    const nn_backend *backend = compilation->backend;
    state->earlier_version = state->version;
    if (!state->version) { /* It has nothing to lose, and so may live wherever the compilation does.
                            */
        let_go(state);
        NN_TRY(backend->create_state(compilation, request->request.control, &state->held, error));
    } else if (state->held->backend != backend) {
        NN_TRY(check_alive(state));
        return nn_fail(error, ANEURALNETWORKS_BAD_STATE,
                       "the state is held by another engine than the compilation");
    }
    request->state = state->held;
    int result;
    uint32_t waits = 0;
    do {
        request->request.versions = next_versions(state);
        result = backend->execute(compilation, request, error);
        state->highest_version = request->request.versions.to; /* It may have tried twice. */
    } while (should_retry(state, result, &waits));
    state->may_be_busy =
        result && (state->may_be_busy || nn_control_stopped(request->request.control));
    if (!result) state->version = state->highest_version;
    return explain(state, result);
}

int nn_execute_on_state(nnapid_state *state, nn_backend_compilation *compilation,
                        nn_backend_request *request, nn_error *error) {
    NN_TRY(take(state));
    return give_back(state, execute(state, compilation, request, error));
}
