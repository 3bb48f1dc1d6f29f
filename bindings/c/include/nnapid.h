/* What nnapid adds to <NeuralNetworks.h>. Functions that return int return a ResultCode. */
#ifndef NNAPID_H
#define NNAPID_H

#include "NeuralNetworks.h"
#include "nnapid_types.h"

#ifdef __cplusplus
extern "C" {
#endif

const char *nnapid_version(void);

/* Why this thread's latest failed call failed. Valid until its next call to the library. */
const char *nnapid_last_error(void);

/* "BAD_DATA" for ANEURALNETWORKS_BAD_DATA; NULL for an unknown code. */
const char *nnapid_result_name(int code);

/* Each of these calls gives JSON text, which the caller releases with free(). */

/* The operand types and operations that the library runs, with their codes and signatures. */
int nnapid_capabilities(char **json);
/* The state of the daemon, or of the embedded engine. */
int nnapid_status(char **json);
/* A finished model's operands, and its operations in an order in which they can run. */
int nnapid_model_describe(const ANeuralNetworksModel *model, char **json);
/* A finished compilation's steps, kernels and memory plan. */
int nnapid_compilation_describe(const ANeuralNetworksCompilation *compilation, char **json);
/* The time of each step of a completed execution that had profiling on. */
int nnapid_execution_get_profile(const ANeuralNetworksExecution *execution, char **json);

/* From now on each fault of the model is BAD_DATA at the first call that can tell, and a refused
 * ANeuralNetworksModel_finish may be tried again. Otherwise calls fail where Android's do: shapes
 * that do not fit, for one, compile, and then fail each computation with OP_FAILED. */
int nnapid_model_fail_early(ANeuralNetworksModel *model);

/* Lets operations added from now on use the further types and ranks that NNAPI forbids and the
 * operations page marks as extended. nnapid's own types and operations need no such call. The
 * model then also fails early. */
int nnapid_model_allow_extensions(ANeuralNetworksModel *model);

/* Like ANeuralNetworksModel_setOperandSymmPerChannelQuantParams, for any per-channel type.
 * `zero_points` has one entry for each scale, or is NULL for zeros. */
int nnapid_model_set_channel_quantization(ANeuralNetworksModel *model, int32_t index,
                                          const ANeuralNetworksSymmPerChannelQuantParams *channels,
                                          const int32_t *zero_points);

/* What nnapid_model_describe does not say of an operand. The pointers last as long as the model. */
typedef struct nnapid_operand {
    int32_t type;
    float scale;
    int32_t zero_point;
    ANeuralNetworksSymmPerChannelQuantParams channels; /* No scales, unless it has one for each. */
    const int32_t *channel_zero_points;
    const void *value; /* A constant's, which may not be aligned; otherwise NULL. */
    size_t length;
    const ANeuralNetworksModel *model; /* That of an operand of IF or WHILE. */
    bool is_omitted;
} nnapid_operand;

/* Of a finished model. */
int nnapid_model_get_operand(const ANeuralNetworksModel *model, uint32_t index,
                             nnapid_operand *operand);

/* A new, finished model that computes these operands of a finished one from those, so any of them
 * can be read or replaced. It shares the constants, and outlives `model`. Without
 * `allow_extensions`, it is held to NNAPI's forms even if `model` was not. */
int nnapid_model_extract(const ANeuralNetworksModel *model, uint32_t input_count,
                         const uint32_t *inputs, uint32_t output_count, const uint32_t *outputs,
                         bool allow_extensions, ANeuralNetworksModel **part);

/* Before ANeuralNetworksCompilation_finish. `precision` is an nnapid_precision. */
int nnapid_compilation_set_precision(ANeuralNetworksCompilation *compilation, int32_t precision);
/* The most threads that one execution may use; 0 for all. */
int nnapid_compilation_set_threads(ANeuralNetworksCompilation *compilation, uint32_t threads);

int nnapid_execution_set_profiling(ANeuralNetworksExecution *execution, bool enabled);

/* Before setting an input with no type: its whole shape, in which a size of 0 is empty and rank 0
 * is one element. */
int nnapid_execution_set_input_shape(ANeuralNetworksExecution *execution, int32_t index,
                                     uint32_t rank, const uint32_t *dimensions);
/* After setting an output of unknown size: if it outgrows its buffer, the computation succeeds all
 * the same, and the library holds the output. */
int nnapid_execution_let_output_grow(ANeuralNetworksExecution *execution, int32_t index);
/* Gives an output's size, and where the library holds it until the execution computes again or is
 * freed; or NULL if it is in the caller's buffer. */
int nnapid_execution_get_grown_output(const ANeuralNetworksExecution *execution, int32_t index,
                                      const void **data, size_t *bytes);

/* Zeroed memory, at `data` until it is freed, that a daemon reads and writes in place. Outputs in a
 * caller's own memory are copied instead, because a daemon may still write after a computation has
 * timed out, been cancelled or lost it. This memory is then spoiled: its bytes may change at any
 * time, and executions refuse it. */
int nnapid_memory_allocate(size_t size, ANeuralNetworksMemory **memory, void **data);

/* The daemon that would take a compilation now. It is NULL if the engine is embedded. */
typedef struct nnapid_connection nnapid_connection;

int nnapid_connection_open(nnapid_connection **connection);
/* DEAD_OBJECT once that daemon is known to have gone. It does not block. Both accept NULL. */
int nnapid_connection_check(nnapid_connection *connection);
void nnapid_connection_free(nnapid_connection *connection);

/* From any thread: stops the running computation, or else the next one, which then fails with
 * OP_FAILED. */
int nnapid_execution_cancel(ANeuralNetworksExecution *execution);

/* Named tensors that the engine keeps from one computation to the next, such as a language model's
 * cache. Any compilations of the process may use one, in one call at a time. */
typedef struct nnapid_state nnapid_state;

/* Before ANeuralNetworksCompilation_finish: the model's last `count` inputs are a state's tensors
 * of these names, and its last `count` outputs their next values. Executions set neither. */
int nnapid_compilation_carry(ANeuralNetworksCompilation *compilation, uint32_t count,
                             const char *const *names);
/* Each tensor starts at its zero point, and is empty along any open size but the batch. */
int nnapid_state_create(nnapid_state **state);
/* A computation that fails leaves the state unchanged. With none set, each starts afresh. */
int nnapid_execution_set_state(ANeuralNetworksExecution *execution, nnapid_state *state);
int nnapid_state_clone(nnapid_state *state, nnapid_state **clone);
/* Takes back the latest computation on the state, which must have succeeded. */
int nnapid_state_undo(nnapid_state *state);
/* DEAD_OBJECT if the state was lost with its daemon, as every use of it then is. It never blocks.
 */
int nnapid_state_check(nnapid_state *state);
/* Executions that have it stay usable. */
void nnapid_state_free(nnapid_state *state);

/* One entry of a model file, whose contents say its format, as an NNAPI model. It is immutable, and
 * any thread may use it. */
typedef struct nnapid_tflite nnapid_tflite;

typedef struct nnapid_tflite_tensor {
    const char *name;
    /* Rank 0 is one element. For sizes that are open it has those that the file stores, which an
     * input has when it is set with no type; or else 0, and then `bytes` is 0. */
    ANeuralNetworksOperandType type;
    size_t bytes;
    const char *alias; /* Its name in the signature; may be NULL. */
    /* The sizes, with -1 for each that a run's inputs decide. NULL if they decide the rank too. */
    const int32_t *shape_signature;
    bool is_settled; /* When the inputs have their `type`, so does this. */
} nnapid_tflite_tensor;

/* Input sizes in place of the file's. A member that is zero changes nothing. */
typedef struct nnapid_tflite_sizes {
    uint32_t batch_size; /* Samples along the inputs' first dimension, each as if it ran alone. */
    uint32_t shape_count;
    /* Whole shapes for the first inputs, which go before `batch_size`. Only their dimensions are
     * read, and an entry with none changes nothing. */
    const ANeuralNetworksOperandType *shapes;
} nnapid_tflite_sizes;

/* Gives the file's first entry. `sizes` may be NULL. Later changes to the file do not reach it. */
int nnapid_tflite_open(const char *path, const nnapid_tflite_sizes *sizes, nnapid_tflite **tflite);
/* Copies the bytes. */
int nnapid_tflite_read(const void *data, size_t size, const nnapid_tflite_sizes *sizes,
                       nnapid_tflite **tflite);
/* Gives another entry of the same file, which shares its weights and is freed by itself. */
int nnapid_tflite_open_signature(const nnapid_tflite *file, const char *name,
                                 const nnapid_tflite_sizes *sizes, nnapid_tflite **tflite);
/* An output, and the input that it feeds in the next run, each by name or alias. */
typedef struct nnapid_tflite_feed {
    const char *output, *input;
} nnapid_tflite_feed;

/* Gives the same entry with these ports carried: they leave its inputs and outputs, as they do
 * those of the signatures opened from it. With `feeds` NULL, it pairs the ports of a cache by their
 * names. The result is freed by itself, and is meant for nnapid_compilation_carry. */
int nnapid_tflite_carry(const nnapid_tflite *file, const nnapid_tflite_sizes *sizes, uint32_t count,
                        const nnapid_tflite_feed *feeds, nnapid_tflite **tflite);
/* Compilations of its model stay usable. */
void nnapid_tflite_free(nnapid_tflite *tflite);

/* Finished, and owned by `tflite`. Its inputs are the file's inputs followed by the state tensors
 * and the carried ones, and its outputs the file's outputs followed by the new values of those. */
ANeuralNetworksModel *nnapid_tflite_model(const nnapid_tflite *tflite);

/* What the file says of itself and of this entry's inputs and outputs: labels, normalization and
 * descriptions, as the page on models lists them. The caller frees the JSON text. */
int nnapid_tflite_metadata(const nnapid_tflite *tflite, char **json);

/* The name of this entry; NULL if it has none. */
const char *nnapid_tflite_own_signature(const nnapid_tflite *tflite);

/* Each gives NULL past the last one. */
const char *nnapid_tflite_signature(const nnapid_tflite *tflite, uint32_t index);
const nnapid_tflite_tensor *nnapid_tflite_input(const nnapid_tflite *tflite, uint32_t index);
const nnapid_tflite_tensor *nnapid_tflite_output(const nnapid_tflite *tflite, uint32_t index);
/* What recurrent layers carry from run to run. Each element starts at its zero point. */
const nnapid_tflite_tensor *nnapid_tflite_state(const nnapid_tflite *tflite, uint32_t index);
/* What nnapid_tflite_carry paired, under the names to give to nnapid_compilation_carry. */
const nnapid_tflite_tensor *nnapid_tflite_carried(const nnapid_tflite *tflite, uint32_t index);

#ifdef __cplusplus
}
#endif

#endif
