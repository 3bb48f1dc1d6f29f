/* The Neural Networks API, feature level 8: build a model, compile it, and execute it.
 *
 * A function that returns int returns a ResultCode, and nnapid_last_error in <nnapid.h> says why it
 * failed. Durations are in nanoseconds. Each free function accepts NULL, and objects may be freed
 * in any order. One thread at a time may change an object; any number may use a finished one.
 * docs/c-api.md has the rest. */
#ifndef NEURAL_NETWORKS_H
#define NEURAL_NETWORKS_H

#include "NeuralNetworksTypes.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Devices. */

/* A FeatureLevelCode. */
int64_t ANeuralNetworks_getRuntimeFeatureLevel(void);
/* There are two: nnapid-cpu, the default, and the plain and slow nnapi-reference. */
int ANeuralNetworks_getDeviceCount(uint32_t *numDevices);
int ANeuralNetworks_getDevice(uint32_t devIndex, ANeuralNetworksDevice **device);
/* Both strings last as long as the process. */
int ANeuralNetworksDevice_getName(const ANeuralNetworksDevice *device, const char **name);
int ANeuralNetworksDevice_getVersion(const ANeuralNetworksDevice *device, const char **version);
/* A DeviceTypeCode. */
int ANeuralNetworksDevice_getType(const ANeuralNetworksDevice *device, int32_t *type);
/* A FeatureLevelCode. */
int ANeuralNetworksDevice_getFeatureLevel(const ANeuralNetworksDevice *device,
                                          int64_t *featureLevel);
/* Blocks until the daemon that NNAPID_ADDRESS names answers, for ten seconds at most. */
int ANeuralNetworksDevice_wait(const ANeuralNetworksDevice *device);

/* Memory. */

/* Maps `size` bytes from `offset`, a multiple of the page size. `protect` combines PROT_READ and
 * PROT_WRITE. The descriptor may be closed afterwards. */
int ANeuralNetworksMemory_createFromFd(size_t size, int protect, int fd, size_t offset,
                                       ANeuralNetworksMemory **memory);
/* Always fails: Linux has no such buffers. */
int ANeuralNetworksMemory_createFromAHardwareBuffer(const AHardwareBuffer *ahwb,
                                                    ANeuralNetworksMemory **memory);
/* Memory for one tensor in the description's roles, bound with offset and length 0. It cannot be
 * read until an execution or a copy has written it. */
int ANeuralNetworksMemory_createFromDesc(const ANeuralNetworksMemoryDesc *desc,
                                         ANeuralNetworksMemory **memory);
/* The two must have one size, or compatible dimensions if both come from descriptions. */
int ANeuralNetworksMemory_copy(const ANeuralNetworksMemory *src, const ANeuralNetworksMemory *dst);
void ANeuralNetworksMemory_free(ANeuralNetworksMemory *memory);
/* A description needs at least one role before it is finished. */
int ANeuralNetworksMemoryDesc_create(ANeuralNetworksMemoryDesc **desc);
/* All roles must agree in type and dimensions. `frequency` is a hint, above 0 and at most 1. */
int ANeuralNetworksMemoryDesc_addInputRole(ANeuralNetworksMemoryDesc *desc,
                                           const ANeuralNetworksCompilation *compilation,
                                           uint32_t index, float frequency);
int ANeuralNetworksMemoryDesc_addOutputRole(ANeuralNetworksMemoryDesc *desc,
                                            const ANeuralNetworksCompilation *compilation,
                                            uint32_t index, float frequency);
/* Adds to what the roles say. A dimension of 0 stays unknown. */
int ANeuralNetworksMemoryDesc_setDimensions(ANeuralNetworksMemoryDesc *desc, uint32_t rank,
                                            const uint32_t *dimensions);
int ANeuralNetworksMemoryDesc_finish(ANeuralNetworksMemoryDesc *desc);
void ANeuralNetworksMemoryDesc_free(ANeuralNetworksMemoryDesc *desc);

/* Models. */

int ANeuralNetworksModel_create(ANeuralNetworksModel **model);
/* Operands are numbered from 0 in the order in which they are added. */
int ANeuralNetworksModel_addOperand(ANeuralNetworksModel *model,
                                    const ANeuralNetworksOperandType *type);
/* Makes the operand a constant, or with (NULL, 0) omits it. Up to 128 bytes are copied. A longer
 * buffer must stay valid and unchanged while the model or a compilation of it is in use. */
int ANeuralNetworksModel_setOperandValue(ANeuralNetworksModel *model, int32_t index,
                                         const void *buffer, size_t length);
/* The bytes must stay unchanged while the model or a compilation of it is in use. */
int ANeuralNetworksModel_setOperandValueFromMemory(ANeuralNetworksModel *model, int32_t index,
                                                   const ANeuralNetworksMemory *memory,
                                                   size_t offset, size_t length);
/* Gives a MODEL operand of IF or WHILE its finished model. */
int ANeuralNetworksModel_setOperandValueFromModel(ANeuralNetworksModel *model, int32_t index,
                                                  const ANeuralNetworksModel *value);
/* Required for each TENSOR_QUANT8_SYMM_PER_CHANNEL operand. The scales are copied. */
int ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
    ANeuralNetworksModel *model, int32_t index,
    const ANeuralNetworksSymmPerChannelQuantParams *channelQuant);
/* docs/operations.md lists each operation's operands. Operations may be added in any order. */
int ANeuralNetworksModel_addOperation(ANeuralNetworksModel *model,
                                      ANeuralNetworksOperationType type, uint32_t inputCount,
                                      const uint32_t *inputs, uint32_t outputCount,
                                      const uint32_t *outputs);
/* An execution names its inputs and outputs by their positions in these two lists. */
int ANeuralNetworksModel_identifyInputsAndOutputs(ANeuralNetworksModel *model, uint32_t inputCount,
                                                  const uint32_t *inputs, uint32_t outputCount,
                                                  const uint32_t *outputs);
/* Permits FP16 range and precision for FP32 tensors. Only the main model's setting counts. */
int ANeuralNetworksModel_relaxComputationFloat32toFloat16(ANeuralNetworksModel *model, bool allow);
/* Checks the graph as a whole, and freezes it. */
int ANeuralNetworksModel_finish(ANeuralNetworksModel *model);
/* Sets one flag for each operation of a finished model, in the order in which they were added. */
int ANeuralNetworksModel_getSupportedOperationsForDevices(
    const ANeuralNetworksModel *model, const ANeuralNetworksDevice *const *devices,
    uint32_t numDevices, bool *supportedOps);
void ANeuralNetworksModel_free(ANeuralNetworksModel *model);

/* Compilations. */

/* The model must be finished. */
int ANeuralNetworksCompilation_create(ANeuralNetworksModel *model,
                                      ANeuralNetworksCompilation **compilation);
/* Timeouts and timing need a compilation made this way, for exactly one device. */
int ANeuralNetworksCompilation_createForDevices(ANeuralNetworksModel *model,
                                                const ANeuralNetworksDevice *const *devices,
                                                uint32_t numDevices,
                                                ANeuralNetworksCompilation **compilation);
/* A PreferenceCode. */
int ANeuralNetworksCompilation_setPreference(ANeuralNetworksCompilation *compilation,
                                             int32_t preference);
/* A PriorityCode, by which a daemon orders this compilation's executions. */
int ANeuralNetworksCompilation_setPriority(ANeuralNetworksCompilation *compilation, int priority);
/* Counts from the call that finishes the compilation; 0 is no limit. */
int ANeuralNetworksCompilation_setTimeout(ANeuralNetworksCompilation *compilation,
                                          uint64_t duration);
/* Has no effect, as packing weights takes no longer than reading them back would. */
int ANeuralNetworksCompilation_setCaching(ANeuralNetworksCompilation *compilation,
                                          const char *cacheDir, const uint8_t *token);
/* Compiles. It can be called once, whether or not it succeeds. */
int ANeuralNetworksCompilation_finish(ANeuralNetworksCompilation *compilation);
/* Hints for laying out buffers, each a power of two. Any alignment works. */
int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *alignment);
int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForOutput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *alignment);
int ANeuralNetworksCompilation_getPreferredMemoryPaddingForInput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *padding);
int ANeuralNetworksCompilation_getPreferredMemoryPaddingForOutput(
    const ANeuralNetworksCompilation *compilation, uint32_t index, uint32_t *padding);
void ANeuralNetworksCompilation_free(ANeuralNetworksCompilation *compilation);

/* Preparing an execution. Nothing can be set once its first computation has started. */

int ANeuralNetworksExecution_create(ANeuralNetworksCompilation *compilation,
                                    ANeuralNetworksExecution **execution);
/* Lets a length exceed its tensor's size. Call it before setting any input or output. */
int ANeuralNetworksExecution_enableInputAndOutputPadding(ANeuralNetworksExecution *execution,
                                                         bool enable);
/* Each input and output is set once; (NULL, 0) omits it. `type` may be NULL unless it has to supply
 * an input's unknown dimensions. A buffer is used during each computation, not copied. */
int ANeuralNetworksExecution_setInput(ANeuralNetworksExecution *execution, int32_t index,
                                      const ANeuralNetworksOperandType *type, const void *buffer,
                                      size_t length);
int ANeuralNetworksExecution_setInputFromMemory(ANeuralNetworksExecution *execution, int32_t index,
                                                const ANeuralNetworksOperandType *type,
                                                const ANeuralNetworksMemory *memory, size_t offset,
                                                size_t length);
/* An output's dimensions may stay unknown; it then needs a buffer that is large enough. */
int ANeuralNetworksExecution_setOutput(ANeuralNetworksExecution *execution, int32_t index,
                                       const ANeuralNetworksOperandType *type, void *buffer,
                                       size_t length);
int ANeuralNetworksExecution_setOutputFromMemory(ANeuralNetworksExecution *execution, int32_t index,
                                                 const ANeuralNetworksOperandType *type,
                                                 const ANeuralNetworksMemory *memory, size_t offset,
                                                 size_t length);
/* Allows further computations, one after another, on the same buffers. */
int ANeuralNetworksExecution_setReusable(ANeuralNetworksExecution *execution, bool reusable);
int ANeuralNetworksExecution_setMeasureTiming(ANeuralNetworksExecution *execution, bool measure);
/* Counts from the call that starts a computation; 0 is no limit. */
int ANeuralNetworksExecution_setTimeout(ANeuralNetworksExecution *execution, uint64_t duration);
/* Limits each WHILE loop. A longer duration than the maximum means the maximum. */
int ANeuralNetworksExecution_setLoopTimeout(ANeuralNetworksExecution *execution, uint64_t duration);
uint64_t ANeuralNetworks_getDefaultLoopTimeout(void);
uint64_t ANeuralNetworks_getMaximumLoopTimeout(void);
void ANeuralNetworksExecution_free(ANeuralNetworksExecution *execution);

/* Computing. */

/* Returns when the outputs are ready. */
int ANeuralNetworksExecution_compute(ANeuralNetworksExecution *execution);
/* The same, with less delay through a daemon. A burst serves its own compilation's executions, one
 * at a time. */
int ANeuralNetworksExecution_burstCompute(ANeuralNetworksExecution *execution,
                                          ANeuralNetworksBurst *burst);
int ANeuralNetworksBurst_create(ANeuralNetworksCompilation *compilation,
                                ANeuralNetworksBurst **burst);
void ANeuralNetworksBurst_free(ANeuralNetworksBurst *burst);
/* Returns at once. The computation is complete when the event has been waited for. */
int ANeuralNetworksExecution_startCompute(ANeuralNetworksExecution *execution,
                                          ANeuralNetworksEvent **event);
/* Starts after all `dependencies` succeed, and fails if one fails. Output dimensions must be known.
 * `duration` limits the time from then on; 0 is no limit. */
int ANeuralNetworksExecution_startComputeWithDependencies(
    ANeuralNetworksExecution *execution, const ANeuralNetworksEvent *const *dependencies,
    uint32_t num_dependencies, uint64_t duration, ANeuralNetworksEvent **event);
/* Gives the computation's result. Several threads may wait at once. */
int ANeuralNetworksEvent_wait(ANeuralNetworksEvent *event);
/* An event that is signalled when the descriptor, which is duplicated, becomes readable. */
int ANeuralNetworksEvent_createFromSyncFenceFd(int sync_fence_fd, ANeuralNetworksEvent **event);
/* A duplicate for the caller to close. BAD_DATA unless the event was made from a fence. */
int ANeuralNetworksEvent_getSyncFenceFd(const ANeuralNetworksEvent *event, int *sync_fence_fd);
/* First waits for the event's computation, if it has one. */
void ANeuralNetworksEvent_free(ANeuralNetworksEvent *event);

/* The results of a completed computation. */

/* For an output that did not fit, both give the answer and return OUTPUT_INSUFFICIENT_SIZE. */
int ANeuralNetworksExecution_getOutputOperandRank(ANeuralNetworksExecution *execution,
                                                  int32_t index, uint32_t *rank);
int ANeuralNetworksExecution_getOutputOperandDimensions(ANeuralNetworksExecution *execution,
                                                        int32_t index, uint32_t *dimensions);
/* `durationCode` is a DurationCode. The duration is UINT64_MAX if it was not measured. */
int ANeuralNetworksExecution_getDuration(const ANeuralNetworksExecution *execution,
                                         int32_t durationCode, uint64_t *duration);

#ifdef __cplusplus
}
#endif

#endif
