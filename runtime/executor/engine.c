#include "runtime/executor/engine.h"

#include <stdlib.h>

#include "runtime/executor/engine_parts.h"
#include "runtime/executor/resources.h"

static const char *setting(const char *name) {
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

static int choose_threads(uint32_t wanted, uint32_t *threads, nn_error *error) {
    const char *text = setting("NNAPID_THREADS");
    if (!wanted && text) {
        char *end;
        long number = strtol(text, &end, 10);
        if (*end || number < 0 || number > NN_MAX_THREADS)
            return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                           "NNAPID_THREADS must be a number from 1 to %d, not \"%s\"",
                           NN_MAX_THREADS, text);
        wanted = (uint32_t)number;
    }
    if (!wanted) wanted = nn_computing_cores();
    *threads = wanted < NN_MAX_THREADS ? wanted : NN_MAX_THREADS;
    return 0;
}

static int set_up(nn_engine *engine, const nn_engine_options *options, nn_error *error) {
    const char *isa = options->isa ? options->isa : setting("NNAPID_ISA");
    if (!nn_choose_kernels(isa, &engine->kernels))
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                       "the instruction set must be one of%s, not \"%s\"", nn_instruction_set_names,
                       isa);
    NN_TRY(choose_threads(options->threads, &engine->threads, error));
    engine->pool = nn_thread_pool_create(engine->threads);
    if (!engine->pool) return nn_out_of_memory(error);
    return nn_weight_store_create(options->memory_budget, options->scratch_directory,
                                  &engine->store, error);
}

int nn_engine_create(const nn_engine_options *options, nn_engine **engine, nn_error *error) {
    nn_engine *made = calloc(1, sizeof *made);
    if (!made) return nn_out_of_memory(error);
    if (set_up(made, options, error)) {
        nn_engine_destroy(made);
        return error->code;
    }
    *engine = made;
    return 0;
}

void nn_engine_destroy(nn_engine *engine) {
    if (!engine) return;
    if (engine->store) nn_weight_store_destroy(engine->store);
    nn_thread_pool_destroy(engine->pool);
    free(engine);
}

nn_engine_report nn_engine_describe(nn_engine *engine) {
    nn_weight_store_report weights = nn_weight_store_describe(engine->store);
    return (nn_engine_report){engine->kernels.name, engine->threads,        weights.images,
                              weights.bytes,        weights.resident_bytes, weights.hits,
                              weights.misses};
}
