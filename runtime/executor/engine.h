/* The runtime's front door: compile a finished model, then execute it.
 *
 * Any thread may call anything here, and many may execute one compilation at once. Calls block. */
#pragma once

#include "runtime/model/model.h"

/* The threads, the kernels chosen for this CPU, and the packed weights that compilations share. */
typedef struct nn_engine nn_engine;

typedef struct nn_engine_options {
    uint32_t threads; /* 0: NNAPID_THREADS, or else the cores that affinity and the cgroup allow. */
    const char *isa;  /* The most capable instruction set to use. NULL: NNAPID_ISA, or the best. */
    size_t memory_budget;          /* Bytes of packed weights to keep resident; 0 for no limit. */
    const char *scratch_directory; /* For weights that leave memory. NULL: TMPDIR or /var/tmp. */
} nn_engine_options;

typedef struct nn_engine_report {
    const char *isa;
    uint32_t threads;
    size_t weight_images, weight_bytes, resident_weight_bytes;
    uint64_t cache_hits,
        cache_misses; /* Packings that plans found in the store, and had to make. */
} nn_engine_report;

int nn_engine_create(const nn_engine_options *options, nn_engine **engine, nn_error *error);
/* Only after its last compilation is released. */
void nn_engine_destroy(nn_engine *engine);
nn_engine_report nn_engine_describe(nn_engine *engine);

typedef enum nn_device {
    NN_DEVICE_CPU,       /* nnapid-cpu */
    NN_DEVICE_REFERENCE, /* nnapi-reference: no graph pass, no vector kernel. */
} nn_device;

typedef struct nn_names {
    const char **items;
    uint32_t count;
} nn_names;

typedef struct nn_compile_options {
    nn_device device;
    bool low_power; /* PREFER_LOW_POWER: spend no extra memory on speed. */
    nnapid_precision precision;
    uint32_t threads;        /* At most this many of the engine's; 0 for all. */
    nn_allowance *allowance; /* May be NULL. It must outlive the compilation. */
    /* The model's last inputs are a state's values of these names, and its last outputs their
     * successors. Neither are then the compilation's inputs or outputs. */
    nn_names carried;
} nn_compile_options;

typedef struct nn_compilation nn_compilation;

/* A compilation keeps the model's values only if it may have to plan again, for shapes or
 * parameters that arrive with the inputs. `control` may be NULL. */
int nn_compile(nn_engine *engine, const nn_model *model, const nn_compile_options *options,
               nn_control *control, nn_compilation **compilation, nn_error *error);
void nn_compilation_release(nn_compilation *compilation);

/* The declared types of the model's inputs and outputs, valid while the compilation lives. */
const nn_tensor *nn_compilation_inputs(const nn_compilation *compilation, uint32_t *count);
const nn_tensor *nn_compilation_outputs(const nn_compilation *compilation, uint32_t *count);

/* Named tensors that pass from run to run, of any compilations with its allowance. It serves one
 * call at a time, and refuses another. A value starts as zeros. An open size starts as 0, unless
 * it is the batch: docs/language-models.md has the rule. */
typedef struct nn_state nn_state;

/* For a caller that may never learn whether a run succeeded. `to` numbers the request, and must
 * exceed every earlier one; `from` is the `to` of the last run that the caller knows to have
 * succeeded, or 0. A run since then is undone. With `to` 0, the state is taken as it is. */
typedef struct nn_versions {
    uint64_t from, to;
} nn_versions;

int nn_state_create(nn_allowance *allowance, nn_state **state, nn_error *error);
/* The clone is at version `from`. `control` may be NULL. */
int nn_state_clone(nn_state *state, nn_versions versions, nn_control *control, nn_state **clone,
                   nn_error *error);
/* Takes back the run that has just succeeded, if its results cannot be delivered. */
void nn_state_undo(nn_state *state);
/* Accepts NULL. */
void nn_state_destroy(nn_state *state);

/* One input or output of an execution. The runtime checks all of it. Any alignment will do. */
typedef struct nn_argument {
    void *data;
    size_t length; /* At least the tensor's bytes; whatever follows them is left alone. */
    bool omitted;
    /* Completes the declared shape, to which rank 0 and a size of 0 add nothing. Whatever an input
     * then leaves open is rank 0, or empty. An output's is overwritten with the actual shape, on
     * success and on OUTPUT_INSUFFICIENT_SIZE. */
    nn_shape shape;
    /* An output that may grow and outgrows `length` comes in `grown`, for the caller to free even
     * if the execution fails. */
    bool may_grow;
    void *grown;
} nn_argument;

/* One step of a plan. Its pointers are valid during the callback that receives it. */
typedef struct nn_step_report {
    const char *operation; /* "CONV_2D", or "CONV_2D+ADD" for fused ones. */
    const char *kernel;    /* "f32_gemm_6x64_avx512"; "reference" for reference code. */
    const nn_tensor *output;
    uint64_t multiply_adds;
    size_t weight_bytes;
    size_t arena_offset;            /* Of the output; SIZE_MAX if it lies outside the arena. */
    uint64_t start_ns, duration_ns; /* Set when profiling. */
} nn_step_report;

typedef void nn_step_visitor(void *context, const nn_step_report *step);

#define NN_DEFAULT_LOOP_TIMEOUT_NS UINT64_C(2000000000)
#define NN_MAXIMUM_LOOP_TIMEOUT_NS UINT64_C(15000000000)

typedef struct nn_request {
    const nn_argument *inputs;
    nn_argument *outputs;
    uint32_t input_count, output_count;
    uint64_t loop_timeout_ns; /* 0 for the default. */
    nn_control *control;      /* May be NULL. */
    nn_step_visitor *profile; /* If set, called on the executing thread after each step. */
    void *profile_context;
    nn_state *state; /* Unchanged if the run fails. NULL for a new one, which is then dropped. */
    nn_versions versions;
} nn_request;

int nn_execute(nn_compilation *compilation, const nn_request *request, nn_error *error);

typedef enum nn_cache_outcome { NN_CACHE_UNUSED, NN_CACHE_MISS, NN_CACHE_HIT } nn_cache_outcome;

typedef struct nn_compilation_report {
    size_t arena_bytes;
    size_t live_bytes;      /* The largest set of tensors alive at once: the arena's lower bound. */
    size_t weight_bytes;    /* Of all the plans that are kept, counting each packing once. */
    size_t winograd_bytes;  /* What transformed weights add to weight_bytes. */
    nn_cache_outcome cache; /* A hit if the plans found all their weights already packed. */
    bool planned;           /* False while some part waits for an execution to give it shapes. */
} nn_compilation_report;

/* Describes the latest plan of each part of the model. `visit` may be NULL. */
nn_compilation_report nn_compilation_describe(nn_compilation *compilation, nn_step_visitor *visit,
                                              void *context);
