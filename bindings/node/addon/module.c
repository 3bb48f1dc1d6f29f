/* The addon's entry point. */
#include "bindings/node/addon/functions.h"
#include "bindings/node/addon/routing.h"

static bool export_functions(napi_env env, napi_value exports, const exported_function *list) {
    for (; list->name; list++) {
        napi_property_descriptor property = {.utf8name = list->name, .method = list->call};
        if (napi_define_properties(env, exports, 1, &property) != napi_ok) return false;
    }
    return true;
}

NAPI_MODULE_INIT() {
    const char *problem = route_calls();
    if (problem) {
        napi_throw_error(env, "UNAVAILABLE_DEVICE", problem);
        return NULL;
    }
    environment *home = pool_start() ? environment_create(env) : NULL;
    if (home && job_prepare_environment(env, home) &&
        export_functions(env, exports, library_functions) &&
        export_functions(env, exports, model_functions) &&
        export_functions(env, exports, tflite_functions) &&
        export_functions(env, exports, metadata_functions) &&
        export_functions(env, exports, compilation_functions) &&
        export_functions(env, exports, execution_functions) &&
        export_functions(env, exports, memory_functions) &&
        export_functions(env, exports, state_functions) &&
        export_functions(env, exports, webnn_builder_functions) &&
        export_functions(env, exports, webnn_context_functions))
        return exports;
    napi_throw_error(env, "OUT_OF_MEMORY", "nnapid cannot start: out of memory or threads");
    return NULL;
}
