/* What a compilation is made of, for the executor's own files. */
#pragma once

#include "runtime/executor/engine_parts.h"
#include "runtime/executor/state.h"

struct nn_compilation {
    nn_engine *engine;
    nn_weight_account account;
    nn_program_set programs;
    nn_names carried;
};
