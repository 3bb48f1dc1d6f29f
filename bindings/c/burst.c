/* A burst: a channel to the back end for one compilation's executions, one at a time. */
#include <stdlib.h>

#include "bindings/c/compute.h"
#include "bindings/c/last_error.h"

struct ANeuralNetworksBurst {
    ANeuralNetworksCompilation *compilation;
    nn_backend_burst *channel;
    atomic_bool busy;
};

int ANeuralNetworksBurst_create(ANeuralNetworksCompilation *compilation,
                                ANeuralNetworksBurst **burst) {
    NN_NOT_NULL(burst);
    *burst = NULL;
    NN_TRY(nn_compilation_check_usable(compilation));
    ANeuralNetworksBurst *made = calloc(1, sizeof *made);
    if (!made) return nn_out_of_memory(nn_last_error());
    nn_backend_compilation *compiled = compilation->compiled;
    int result = compiled->backend->create_burst(compiled, &made->channel, nn_last_error());
    if (result) {
        free(made);
        return result;
    }
    nn_keeper_retain(&compilation->keeper);
    made->compilation = compilation;
    *burst = made;
    return 0;
}

void ANeuralNetworksBurst_free(ANeuralNetworksBurst *burst) {
    if (!burst) return;
    burst->compilation->compiled->backend->release_burst(burst->channel);
    nn_keeper_release(&burst->compilation->keeper);
    free(burst);
}

int ANeuralNetworksExecution_burstCompute(ANeuralNetworksExecution *execution,
                                          ANeuralNetworksBurst *burst) {
    NN_NOT_NULL(execution);
    NN_NOT_NULL(burst);
    if (burst->compilation != execution->compilation)
        return NN_REFUSE(BAD_DATA, "the burst and the execution come from different compilations");
    if (atomic_exchange(&burst->busy, true))
        return NN_REFUSE(BAD_STATE, "the burst is running another execution");
    int result = nn_compute_here(execution, burst->channel);
    atomic_store(&burst->busy, false);
    return result;
}
