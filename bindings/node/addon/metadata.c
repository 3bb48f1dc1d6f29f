/* Reads what a model file says of itself, as JSON text. */
#include <stdlib.h>

#include "bindings/node/addon/functions.h"

static int run_read(job *self) {
    return nnapid_tflite_metadata(self->subject->owner, (char **)&self->product);
}

static napi_value read_metadata(napi_env env, napi_callback_info info) {
    static const job_type type = {run_read, job_resolve_text, free};
    arguments call = read_arguments(env, info);
    job plan = {.type = &type, .subject = next_handle(&call, HANDLE_MODEL)};
    return call.failed ? NULL : job_start(env, &environment_of(env)->preparation, plan, NULL);
}

const exported_function metadata_functions[] = {
    {"readMetadata", read_metadata},
    {0},
};
