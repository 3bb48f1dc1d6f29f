/* What the library has and supports. Functions past the first feature level may be NULL. */
#pragma once

#include "harness_outcome.h"

/* Each with its feature level. */
#define LATER_FUNCTIONS(X)                                                                         \
    X(2, Model_relaxComputationFloat32toFloat16)                                                   \
    X(3, _getDevice)                                                                               \
    X(3, _getDeviceCount)                                                                          \
    X(3, Burst_create)                                                                             \
    X(3, Burst_free)                                                                               \
    X(3, Compilation_createForDevices)                                                             \
    X(3, Compilation_setCaching)                                                                   \
    X(3, Device_getFeatureLevel)                                                                   \
    X(3, Device_getName)                                                                           \
    X(3, Device_getType)                                                                           \
    X(3, Device_getVersion)                                                                        \
    X(3, Execution_burstCompute)                                                                   \
    X(3, Execution_compute)                                                                        \
    X(3, Execution_getDuration)                                                                    \
    X(3, Execution_getOutputOperandDimensions)                                                     \
    X(3, Execution_getOutputOperandRank)                                                           \
    X(3, Execution_setMeasureTiming)                                                               \
    X(3, Model_getSupportedOperationsForDevices)                                                   \
    X(3, Model_setOperandSymmPerChannelQuantParams)                                                \
    X(4, _getDefaultLoopTimeout)                                                                   \
    X(4, _getMaximumLoopTimeout)                                                                   \
    X(4, Compilation_setPriority)                                                                  \
    X(4, Compilation_setTimeout)                                                                   \
    X(4, Device_wait)                                                                              \
    X(4, Event_createFromSyncFenceFd)                                                              \
    X(4, Event_getSyncFenceFd)                                                                     \
    X(4, Execution_setLoopTimeout)                                                                 \
    X(4, Execution_setTimeout)                                                                     \
    X(4, Execution_startComputeWithDependencies)                                                   \
    X(4, Memory_copy)                                                                              \
    X(4, Memory_createFromDesc)                                                                    \
    X(4, MemoryDesc_addInputRole)                                                                  \
    X(4, MemoryDesc_addOutputRole)                                                                 \
    X(4, MemoryDesc_create)                                                                        \
    X(4, MemoryDesc_finish)                                                                        \
    X(4, MemoryDesc_free)                                                                          \
    X(4, MemoryDesc_setDimensions)                                                                 \
    X(4, Model_setOperandValueFromModel)                                                           \
    X(5, _getRuntimeFeatureLevel)                                                                  \
    X(5, Compilation_getPreferredMemoryAlignmentForInput)                                          \
    X(5, Compilation_getPreferredMemoryAlignmentForOutput)                                         \
    X(5, Compilation_getPreferredMemoryPaddingForInput)                                            \
    X(5, Compilation_getPreferredMemoryPaddingForOutput)                                           \
    X(5, Execution_enableInputAndOutputPadding)                                                    \
    X(5, Execution_setReusable)

#define PRAGMA(words) _Pragma(#words)
#define DECLARE_WEAK(level, function) PRAGMA(weak ANeuralNetworks##function)
LATER_FUNCTIONS(DECLARE_WEAK)
/* Outside Android there are no such buffers, so no level requires it. */
#pragma weak ANeuralNetworksMemory_createFromAHardwareBuffer

/* From 1 up: the level whose functions are all there, or a lower one if the library says so. */
int feature_level(void);
/* 0 if the library cannot say. */
int stated_feature_level(void);
/* A function of that level or below which the library lacks, or NULL. */
const char *missing_function(int level);
/* Skips the check on an older library. */
void require_level(int level);

typedef const ANeuralNetworksDevice *Device;
typedef LIST_OF(Device) Devices;

/* The one that --device names, or else all. None if the library has no call to list them. */
Devices devices_under_test(void);
const char *device_name(Device device);

/* The first of a finished model's operations that none of the devices supports, or NULL. */
const Operation *unsupported_operation(const ANeuralNetworksModel *model, const Graph *graph,
                                       Devices devices);
/* Skips the check unless the devices under test support every operation. */
void require_support(const ANeuralNetworksModel *model, const Graph *graph);
