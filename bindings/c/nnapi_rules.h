/* Which call refuses what, and with which code, as programs written for Android expect.
 *
 * The runtime refuses each fault as soon as it can tell, with BAD_DATA. Android judges some later
 * and a few sooner. A model follows Android unless it allows extensions or asks to fail early. */
#pragma once

#include "bindings/c/backend.h"

/* What ANeuralNetworksModel_addOperation judges. The rest fails its computations. */
int nn_admit_as_nnapi(nn_call *call);

static inline bool nn_follows_nnapi(const nn_model *model) {
    return model->admit == nn_admit_as_nnapi;
}

/* Shapes and parameters that do not fit fail a model's computations, not its compilation. This
 * stands in for such a compilation: whatever is asked of it fails with `misfit`. */
int nn_defer_misfit(const nn_error *misfit, nn_backend_compilation **compilation, nn_error *error);
