/* The calls that concern the library as a whole. */
#include <nnapid.h>

#include "bindings/c/backend.h"
#include "bindings/c/last_error.h"

const char *nnapid_version(void) {
    return NNAPID_VERSION;
}

const char *nnapid_result_name(int code) {
    return nn_result_name(code);
}

int nnapid_status(char **json) {
    NN_NOT_NULL(json);
    *json = NULL;
    const nn_backend *backend;
    NN_TRY(nn_choose_backend(NULL, &backend, nn_last_error()));
    return backend->status(json, nn_last_error());
}

int64_t ANeuralNetworks_getRuntimeFeatureLevel(void) {
    return ANEURALNETWORKS_FEATURE_LEVEL_8;
}

uint64_t ANeuralNetworks_getDefaultLoopTimeout(void) {
    return NN_DEFAULT_LOOP_TIMEOUT_NS;
}

uint64_t ANeuralNetworks_getMaximumLoopTimeout(void) {
    return NN_MAXIMUM_LOOP_TIMEOUT_NS;
}
