/* The functions that the addon exports, by file. bindings/node/lib/addon.d.ts declares them. */
#pragma once

#include <nnapid.h>

#include "bindings/node/addon/job.h"

typedef struct exported_function {
    const char *name;
    napi_callback call;
} exported_function;

/* Each list ends with an empty entry. */
extern const exported_function library_functions[], model_functions[], tflite_functions[],
    compilation_functions[], execution_functions[], memory_functions[], state_functions[],
    metadata_functions[], webnn_builder_functions[], webnn_context_functions[];

/* The next four arguments: type code, dimensions, scale and zero point. */
ANeuralNetworksOperandType next_operand_type(arguments *call);

enum { MAX_DEVICES = 8 };
typedef struct device_list {
    const ANeuralNetworksDevice *items[MAX_DEVICES];
    uint32_t count;
} device_list;

/* The next argument: a Uint32Array of device indexes. */
device_list next_devices(arguments *call);
