/* The protocol's methods, which docs/protocol.md describes. A released one is never withdrawn. */
#pragma once

#define NN_METHODS(X)                                                                              \
    X(DAEMON_HELLO, "daemon.hello")                                                                \
    X(DAEMON_PING, "daemon.ping")                                                                  \
    X(DAEMON_STATUS, "daemon.status")                                                              \
    X(MEMORY_CREATE, "memory.create")                                                              \
    X(CONSTANTS_CREATE, "constants.create")                                                        \
    X(CONSTANTS_CLAIM, "constants.claim")                                                          \
    X(CONSTANTS_UPLOAD, "constants.upload")                                                        \
    X(MODEL_CREATE, "model.create")                                                                \
    X(COMPILATION_CREATE, "compilation.create")                                                    \
    X(COMPILATION_DESCRIBE, "compilation.describe")                                                \
    X(COMPILATION_EXECUTE, "compilation.execute")                                                  \
    X(EXECUTION_CREATE, "execution.create")                                                        \
    X(EXECUTION_COMPUTE, "execution.compute")                                                      \
    X(STATE_CREATE, "state.create")                                                                \
    X(STATE_CLONE, "state.clone")                                                                  \
    X(BURST_CREATE, "burst.create")                                                                \
    X(BURST_CANCEL, "burst.cancel")                                                                \
    X(REQUEST_CANCEL, "request.cancel")                                                            \
    X(OBJECT_RELEASE, "object.release")

#define NN_METHOD_CODE(code, name) NN_##code,
typedef enum nn_method { NN_METHODS(NN_METHOD_CODE) NN_METHOD_COUNT } nn_method;

const char *nn_method_name(nn_method method);
/* NN_METHOD_COUNT if there is none. */
nn_method nn_method_named(const char *name);
