#include "bindings/c/backend.h"

#include <stdlib.h>
#include <strings.h>

int nn_choose_backend(const nn_control *control, const nn_backend **backend, nn_error *error) {
    const char *address = secure_getenv("NNAPID_ADDRESS");
    if (!address || !*address) {
        nn_error attempt;
        int result = nn_remote_backend(NULL, control, backend, &attempt);
        if (result != ANEURALNETWORKS_UNAVAILABLE_DEVICE) {
            if (result) *error = attempt;
            return result;
        }
    } else if (strcasecmp(address, "embedded") != 0) {
        return nn_remote_backend(address, control, backend, error);
    }
    *backend = &nn_embedded_backend;
    return nn_start_embedded(error);
}
