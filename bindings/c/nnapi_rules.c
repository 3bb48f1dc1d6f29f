#include "bindings/c/nnapi_rules.h"

#include <stdlib.h>

#include "runtime/model/signature.h"

static int require_rank(const nn_call *call, const nn_tensor *operand, uint32_t rank) {
    NN_REQUIRE(call, operand->shape.unranked || operand->shape.rank == rank, operand,
               "must have rank %u, not %u", rank, operand->shape.rank);
    return 0;
}

/* The inputs have one rank, and the output `added` more. */
static int require_ranks_alike(const nn_call *call, const nn_tensor *inputs, uint32_t count,
                               uint32_t added) {
    while (count && inputs->shape.unranked) inputs++, count--;
    if (!count) return 0;
    for (uint32_t i = 1; i < count; i++) NN_TRY(require_rank(call, &inputs[i], inputs->shape.rank));
    return require_rank(call, call->outputs, inputs->shape.rank + added);
}

int nn_admit_as_nnapi(nn_call *call) {
    switch (call->definition->code) {
    case ANEURALNETWORKS_IF:
    case ANEURALNETWORKS_WHILE:
    case ANEURALNETWORKS_MUL: return nn_match_signature(call);
    case ANEURALNETWORKS_PACK:
        NN_TRY(nn_match_signature(call));
        return require_ranks_alike(call, call->inputs + 1, call->input_count - 1, 1);
    case ANEURALNETWORKS_REVERSE:
        NN_TRY(nn_match_signature(call));
        return require_ranks_alike(call, call->inputs, 1, 0);
    case ANEURALNETWORKS_BIDIRECTIONAL_SEQUENCE_LSTM: return nn_match_types(call, 0);
    default: return nn_match_types(call, call->input_count);
    }
}

typedef struct misfit_compilation {
    nn_backend_compilation base;
    nn_error fault;
} misfit_compilation;

static int refuse(nn_backend_compilation *compilation, nn_error *error) {
    return nn_repeat_error(error, &((misfit_compilation *)compilation)->fault);
}

static void release(nn_backend_compilation *compilation) {
    free(compilation);
}

static int execute(nn_backend_compilation *compilation, nn_backend_request *request,
                   nn_error *error) {
    (void)request;
    return refuse(compilation, error);
}

static int describe(nn_backend_compilation *compilation, char **json, nn_error *error) {
    (void)json;
    return refuse(compilation, error);
}

int nn_defer_misfit(const nn_error *misfit, nn_backend_compilation **compilation, nn_error *error) {
    struct {
        misfit_compilation compilation;
        nn_backend backend;
    } *made = malloc(sizeof *made);
    if (!made) return nn_out_of_memory(error);
    /* The embedded back end's bursts and cancellation hold no state, and serve as they are. */
    made->backend = nn_embedded_backend;
    made->backend.release = release;
    made->backend.execute = execute;
    made->backend.describe = describe;
    made->compilation = (misfit_compilation){{&made->backend}, *misfit};
    *compilation = &made->compilation.base;
    return 0;
}
