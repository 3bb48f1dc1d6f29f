/* A library that exports only NNAPI's functions up to the feature level LEVEL (1 to 3), and passes
 * them on to WHOLE_LIBRARY. It refuses the types and operations of later levels. SUPPORTED, if set,
 * lists the codes of the only operations that its devices run, as in " 0 3 18 ". With REFUSES set
 * too, it refuses the others as soon as they are added. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef LEVEL
#define LEVEL 3
#endif

enum { BAD_DATA = 4, MOST_MODELS = 64, MOST_OPERATIONS = 1024 };

/* No function takes more than six arguments, and all of those travel in integer registers. */
#define PARAMETERS long a, long b, long c, long d, long e, long f
typedef long Function(PARAMETERS);

static Function *find(const char *name) {
    return (Function *)dlsym(dlopen(getenv("WHOLE_LIBRARY"), RTLD_NOW | RTLD_LOCAL), name);
}

#define DEFINE(name)                                                                               \
    static Function *real##name;                                                                   \
    __attribute__((constructor)) static void find##name(void) {                                    \
        real##name = find("ANeuralNetworks" #name);                                                \
    }                                                                                              \
    long ANeuralNetworks##name(PARAMETERS)
#define PASS_ON(name) real##name(a, b, c, d, e, f)
#define FORWARD(name)                                                                              \
    DEFINE(name) {                                                                                 \
        return PASS_ON(name);                                                                      \
    }

typedef struct Model {
    long handle;
    int count;
    bool is_supported[MOST_OPERATIONS];
} Model;

static Model *model_of(long handle) {
    static Model models[MOST_MODELS];
    for (Model *model = models; model < models + MOST_MODELS; model++)
        if (model->handle == handle) return model;
    return &models[MOST_MODELS - 1];
}

static bool is_whole(long handle) {
    return !memchr(model_of(handle)->is_supported, false, (size_t)model_of(handle)->count);
}

DEFINE(Model_create) {
    int code = (int)PASS_ON(Model_create);
    if (!code) *model_of(0) = (Model){*(long *)a};
    return code;
}

DEFINE(Model_free) {
    *model_of(a) = (Model){0};
    return PASS_ON(Model_free);
}

DEFINE(Model_addOperand) {
    static const int32_t last_type[] = {5, 5, 13};
    return a && b && *(int32_t *)b > last_type[LEVEL - 1] ? BAD_DATA : PASS_ON(Model_addOperand);
}

DEFINE(Model_addOperation) {
    static const int32_t last_operation[] = {28, 37, 94};
    char word[16];
    snprintf(word, sizeof word, " %d ", (int32_t)b);
    const char *supported = getenv("SUPPORTED");
    bool is_supported = !supported || strstr(supported, word);
    if ((int32_t)b > last_operation[LEVEL - 1] || (!is_supported && getenv("REFUSES")))
        return BAD_DATA;
    int code = (int)PASS_ON(Model_addOperation);
    if (!code) model_of(a)->is_supported[model_of(a)->count++ % MOST_OPERATIONS] = is_supported;
    return code;
}

DEFINE(Compilation_create) {
    return is_whole(a) ? PASS_ON(Compilation_create) : BAD_DATA;
}

FORWARD(Memory_createFromFd)
FORWARD(Memory_free)
FORWARD(Model_finish)
FORWARD(Model_setOperandValue)
FORWARD(Model_setOperandValueFromMemory)
FORWARD(Model_identifyInputsAndOutputs)
FORWARD(Compilation_free)
FORWARD(Compilation_setPreference)
FORWARD(Compilation_finish)
FORWARD(Execution_create)
FORWARD(Execution_free)
FORWARD(Execution_setInput)
FORWARD(Execution_setInputFromMemory)
FORWARD(Execution_setOutput)
FORWARD(Execution_setOutputFromMemory)
FORWARD(Execution_startCompute)
FORWARD(Event_wait)
FORWARD(Event_free)

#if LEVEL >= 2
FORWARD(Model_relaxComputationFloat32toFloat16)
#endif

#if LEVEL >= 3
DEFINE(Model_getSupportedOperationsForDevices) {
    int code = (int)PASS_ON(Model_getSupportedOperationsForDevices);
    if (!code) memcpy((bool *)d, model_of(a)->is_supported, (size_t)model_of(a)->count);
    return code;
}

DEFINE(Compilation_createForDevices) {
    return is_whole(a) ? PASS_ON(Compilation_createForDevices) : BAD_DATA;
}

FORWARD(_getDevice)
FORWARD(_getDeviceCount)
FORWARD(Burst_create)
FORWARD(Burst_free)
FORWARD(Compilation_setCaching)
FORWARD(Device_getFeatureLevel)
FORWARD(Device_getName)
FORWARD(Device_getType)
FORWARD(Device_getVersion)
FORWARD(Execution_burstCompute)
FORWARD(Execution_compute)
FORWARD(Execution_getDuration)
FORWARD(Execution_getOutputOperandDimensions)
FORWARD(Execution_getOutputOperandRank)
FORWARD(Execution_setMeasureTiming)
FORWARD(Model_setOperandSymmPerChannelQuantParams)
#endif
