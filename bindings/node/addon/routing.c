/* These definitions are private to the addon, and stand in for the library's own. Of another
 * library only NNAPI is used, and what a low feature level lacks is made up for or refused. */
#include "bindings/node/addon/routing.h"

#include <dlfcn.h>
#include <nnapid.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef ANeuralNetworksBurst Burst;
typedef ANeuralNetworksCompilation Compilation;
typedef ANeuralNetworksDevice Device;
typedef ANeuralNetworksExecution Execution;
typedef ANeuralNetworksMemory Memory;
typedef ANeuralNetworksModel Model;
typedef ANeuralNetworksOperandType Type;
typedef ANeuralNetworksSymmPerChannelQuantParams Channels;

#define DECLARED_1(A) A a
#define DECLARED_2(A, B) A a, B b
#define DECLARED_3(A, B, C) A a, B b, C c
#define DECLARED_4(A, B, C, D) A a, B b, C c, D d
#define DECLARED_5(A, B, C, D, E) A a, B b, C c, D d, E e
#define DECLARED_6(A, B, C, D, E, F) A a, B b, C c, D d, E e, F f
#define PASSED_1 a
#define PASSED_2 a, b
#define PASSED_3 a, b, c
#define PASSED_4 a, b, c, d
#define PASSED_5 a, b, c, d, e
#define PASSED_6 a, b, c, d, e, f

/* Each with the number and the types of its parameters. */
#define PASSED_ON(X)                                                                               \
    X(_getDevice, 2, uint32_t, Device **)                                                          \
    X(Burst_create, 2, Compilation *, Burst **)                                                    \
    X(Compilation_finish, 1, Compilation *)                                                        \
    X(Compilation_setCaching, 3, Compilation *, const char *, const uint8_t *)                     \
    X(Compilation_setPreference, 2, Compilation *, int32_t)                                        \
    X(Compilation_setPriority, 2, Compilation *, int)                                              \
    X(Compilation_setTimeout, 2, Compilation *, uint64_t)                                          \
    X(Device_getFeatureLevel, 2, const Device *, int64_t *)                                        \
    X(Device_getName, 2, const Device *, const char **)                                            \
    X(Device_getType, 2, const Device *, int32_t *)                                                \
    X(Device_getVersion, 2, const Device *, const char **)                                         \
    X(Execution_burstCompute, 2, Execution *, Burst *)                                             \
    X(Execution_create, 2, Compilation *, Execution **)                                            \
    X(Execution_getDuration, 3, const Execution *, int32_t, uint64_t *)                            \
    X(Execution_getOutputOperandDimensions, 3, Execution *, int32_t, uint32_t *)                   \
    X(Execution_getOutputOperandRank, 3, Execution *, int32_t, uint32_t *)                         \
    X(Execution_setInput, 5, Execution *, int32_t, const Type *, const void *, size_t)             \
    X(Execution_setInputFromMemory, 6, Execution *, int32_t, const Type *, const Memory *, size_t, \
      size_t)                                                                                      \
    X(Execution_setLoopTimeout, 2, Execution *, uint64_t)                                          \
    X(Execution_setMeasureTiming, 2, Execution *, bool)                                            \
    X(Execution_setOutput, 5, Execution *, int32_t, const Type *, void *, size_t)                  \
    X(Execution_setTimeout, 2, Execution *, uint64_t)                                              \
    X(Memory_createFromFd, 5, size_t, int, int, size_t, Memory **)                                 \
    X(Model_addOperand, 2, Model *, const Type *)                                                  \
    X(Model_addOperation, 6, Model *, int32_t, uint32_t, const uint32_t *, uint32_t,               \
      const uint32_t *)                                                                            \
    X(Model_create, 1, Model **)                                                                   \
    X(Model_finish, 1, Model *)                                                                    \
    X(Model_getSupportedOperationsForDevices, 4, const Model *, const Device *const *, uint32_t,   \
      bool *)                                                                                      \
    X(Model_identifyInputsAndOutputs, 5, Model *, uint32_t, const uint32_t *, uint32_t,            \
      const uint32_t *)                                                                            \
    X(Model_relaxComputationFloat32toFloat16, 2, Model *, bool)                                    \
    X(Model_setOperandSymmPerChannelQuantParams, 3, Model *, int32_t, const Channels *)            \
    X(Model_setOperandValue, 4, Model *, int32_t, const void *, size_t)                            \
    X(Model_setOperandValueFromModel, 3, Model *, int32_t, const Model *)
#define FREED(X) X(Burst) X(Compilation) X(Execution) X(Memory) X(Model)
#define OTHERS(X)                                                                                  \
    X(_getDeviceCount)                                                                             \
    X(_getRuntimeFeatureLevel)                                                                     \
    X(Compilation_create)                                                                          \
    X(Compilation_createForDevices)                                                                \
    X(Event_free)                                                                                  \
    X(Event_wait)                                                                                  \
    X(Execution_compute)                                                                           \
    X(Execution_startCompute)
#define OUR_OWN(X)                                                                                 \
    X(nnapid_execution_cancel)                                                                     \
    X(nnapid_execution_set_profiling)                                                              \
    X(nnapid_last_error)                                                                           \
    X(nnapid_model_fail_early)                                                                     \
    X(nnapid_model_set_channel_quantization)

#define MEMBER(name, ...) __typeof__(&ANeuralNetworks##name) name;
#define FREE_MEMBER(kind) MEMBER(kind##_free)
#define OWN_MEMBER(name) __typeof__ (&(name))(name);
static struct {
    PASSED_ON(MEMBER)
    FREED(FREE_MEMBER)
    OTHERS(MEMBER)
    OUR_OWN(OWN_MEMBER)
} library;

static bool is_other;
static char problem[1000];
static _Thread_local char reason[200];

static void find_functions(void) {
    const char *path = getenv("NNAPID_LIBRARY");
    is_other = path && *path;
    void *handle = is_other ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : RTLD_DEFAULT;
    if (is_other && !handle) {
        snprintf(problem, sizeof problem, "NNAPID_LIBRARY: %s", dlerror());
        return;
    }
#define FIND(name, ...) library.name = dlsym(handle, "ANeuralNetworks" #name);
#define FIND_FREE(kind) FIND(kind##_free)
#define FIND_OWN(name) library.name = is_other ? NULL : dlsym(handle, #name);
    PASSED_ON(FIND)
    FREED(FIND_FREE)
    OTHERS(FIND)
    OUR_OWN(FIND_OWN)
    if (!library.Model_create || !library.Compilation_create || !library.Execution_startCompute ||
        !library.Event_wait || !library.Event_free)
        snprintf(problem, sizeof problem, "NNAPID_LIBRARY: %s is no NNAPI library", path);
}

const char *route_calls(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_functions);
    return *problem ? problem : NULL;
}

bool uses_other_library(void) {
    return is_other;
}

int64_t runtime_feature_level(void) {
    if (library._getRuntimeFeatureLevel) return library._getRuntimeFeatureLevel();
    if (library.Execution_setLoopTimeout) return ANEURALNETWORKS_FEATURE_LEVEL_4;
    if (library._getDeviceCount) return ANEURALNETWORKS_FEATURE_LEVEL_3;
    return library.Model_relaxComputationFloat32toFloat16 ? ANEURALNETWORKS_FEATURE_LEVEL_2
                                                          : ANEURALNETWORKS_FEATURE_LEVEL_1;
}

/* NNAPI gives no reasons, so the function's name is all that there is to tell. */
static int noted(const char *function, int code) {
    if (code && is_other) snprintf(reason, sizeof reason, "%s failed", function);
    return nnapid_result_name(code) ? code : ANEURALNETWORKS_OP_FAILED;
}

static int lacking(const char *what) {
    snprintf(reason, sizeof reason, "the library that NNAPID_LIBRARY names lacks %s", what);
    return ANEURALNETWORKS_OP_FAILED;
}

const char *nnapid_last_error(void) {
    return is_other ? reason : library.nnapid_last_error();
}

#define DEFINE(name, count, ...)                                                                   \
    int ANeuralNetworks##name(DECLARED_##count(__VA_ARGS__)) {                                     \
        return library.name ? noted(__func__, library.name(PASSED_##count)) : lacking(__func__);   \
    }
PASSED_ON(DEFINE) /* NOLINT(readability-inconsistent-declaration-parameter-name) */

#define DEFINE_FREE(kind)                                                                          \
    void ANeuralNetworks##kind##_free(ANeuralNetworks##kind *object) {                             \
        if (library.kind##_free) library.kind##_free(object);                                      \
    }
FREED(DEFINE_FREE)

int ANeuralNetworks_getDeviceCount(uint32_t *numDevices) {
    *numDevices = 0;
    return library._getDeviceCount ? noted(__func__, library._getDeviceCount(numDevices)) : 0;
}

/* With no device named, another library chooses. */
int ANeuralNetworksCompilation_createForDevices(Model *model, const Device *const *devices,
                                                uint32_t numDevices, Compilation **compilation) {
    if (is_other && !numDevices)
        return noted("ANeuralNetworksCompilation_create",
                     library.Compilation_create(model, compilation));
    if (!library.Compilation_createForDevices) return lacking(__func__);
    return noted(__func__,
                 library.Compilation_createForDevices(model, devices, numDevices, compilation));
}

int ANeuralNetworksExecution_compute(Execution *execution) {
    if (library.Execution_compute) return noted(__func__, library.Execution_compute(execution));
    ANeuralNetworksEvent *event = NULL;
    int code = library.Execution_startCompute(execution, &event);
    if (code) return noted("ANeuralNetworksExecution_startCompute", code);
    code = library.Event_wait(event);
    library.Event_free(event);
    return noted("ANeuralNetworksEvent_wait", code);
}

int nnapid_model_set_channel_quantization(Model *model, int32_t index, const Channels *channels,
                                          const int32_t *zero_points) {
    if (!is_other)
        return library.nnapid_model_set_channel_quantization(model, index, channels, zero_points);
    if (zero_points) return lacking("zero points for each channel");
    return ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(model, index, channels);
}

int nnapid_model_fail_early(Model *model) {
    return is_other ? 0 : library.nnapid_model_fail_early(model);
}

int nnapid_execution_cancel(Execution *execution) {
    return is_other ? 0 : library.nnapid_execution_cancel(execution);
}

int nnapid_execution_set_profiling(Execution *execution, bool enabled) {
    return is_other ? lacking("profiles")
                    : library.nnapid_execution_set_profiling(execution, enabled);
}
