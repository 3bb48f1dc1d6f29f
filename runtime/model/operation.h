/* What an operation is: a declarative signature, a shape rule and reference code.
 *
 * Definitions are constant and shared by all threads. They live in runtime/ops. */
#pragma once

#include "runtime/model/control.h"
#include "runtime/model/tensor.h"

/* An operand's type is a fixed code or one of these variables, which a type row binds together. */
enum { NN_T = -1, NN_U = -2, NN_V = -3, NN_W = -4, NN_X = -5, NN_ANY_TYPE = -6 };
enum { NN_TYPE_VARIABLES = 5 };

typedef struct nn_type_row {
    int32_t types[NN_TYPE_VARIABLES]; /* T, U, V, W, X. */
    bool extended;                    /* Only for models that allow extensions. */
} nn_type_row;

enum {
    /* It may be given with no value. */
    NN_OMITTABLE = 1 << 0,
    /* The operand list may end just before it. */
    NN_MAY_END_BEFORE = 1 << 1,
    /* It stands for one or more operands. A list has at most one such rule. */
    NN_REPEATED = 1 << 2,
    /* The shape rule reads this tensor's values. Scalars need not say so: they always steer. */
    NN_STEERS = 1 << 3,
    /* If quantized, its scale and zero point equal those of the first operand of type T. */
    NN_SAME_QUANTIZATION = 1 << 4,
    /* Only its shape is read, never its values. */
    NN_SHAPE_ONLY = 1 << 5,
    /* It may be given with no value in a model that allows extensions. */
    NN_OMITTABLE_IF_EXTENDED = 1 << 6,
    /* In a model that allows extensions, a tensor of any plain integer type may stand here. */
    NN_ANY_INTEGER_IF_EXTENDED = 1 << 7,

    /* Roles, by which the compiler's passes find operands. */
    /* A FuseCode that clamps the finished result. */
    NN_ACTIVATION = 1 << 16,
    /* A BOOL: the first input and the output have their channels first. */
    NN_LAYOUT = 1 << 17,
    /* A scalar that becomes elements of the output. */
    NN_ELEMENT_VALUE = 1 << 18,
    /* These two promise that no axis is special: transposing the tensors and renumbering such
     * operands transposes the result. The first names axes, and stands for the last one if it is
     * left out. The second has an entry, a row or a bit for each axis. */
    NN_AXES = 1 << 19,
    NN_PER_AXIS = 1 << 20,
    /* What a recurrent layer's previous step left, with a row for each sample. */
    NN_STATE = 1 << 21,
};

typedef struct nn_rank_rule {
    uint8_t least, most;
    bool lifted_if_extended; /* Models that allow extensions may go up to NN_MAX_RANK. */
} nn_rank_rule;

#define NN_RANK(rank) {rank, rank}
#define NN_RANKS(least, most) {least, most}
#define NN_RANK_UP_TO_4 {0, 4, true}
#define NN_ANY_RANK {0, NN_MAX_RANK}
#define NN_NO_RANK {0, 0} /* For scalars. */

typedef struct nn_operand_rule {
    const char *name; /* Unique among a form's inputs, or among its outputs. */
    int32_t type;
    nn_rank_rule rank;
    uint32_t flags;
} nn_operand_rule;

#define NN_LIST(array) {array, NN_COUNT(array)}

typedef struct nn_operand_rules {
    const nn_operand_rule *items;
    uint32_t count;
} nn_operand_rules;

/* One way to call an operation. The first form whose counts and types fit is taken. */
typedef struct nn_form {
    nn_operand_rules inputs, outputs;
    struct {
        const nn_type_row *items;
        uint32_t count;
    } types;
} nn_form;

typedef struct nn_definition nn_definition;
typedef struct nn_scratch_pool nn_scratch_pool;
struct nn_model;

/* One use of an operation. runtime/model/call.h reads its operands by name. */
typedef struct nn_call {
    const nn_definition *definition;
    const nn_form *form;
    const nn_tensor *inputs; /* A MODEL operand's data is its nn_model. */
    nn_tensor *outputs;
    uint32_t input_count, output_count;
    bool extended;
    nn_error *error;
    /* The rest is set only for `compute`. */
    const nn_control *control;
    nn_scratch_pool *scratch;
    int (*allocate_output)(const struct nn_call *call, nn_tensor *output);
    void *owner;                  /* For allocate_output. */
    atomic_uint_least64_t *draws; /* For is_random: a count that lasts from run to run, or NULL. */
} nn_call;

struct nn_definition {
    int32_t code;
    const char *name;
    const char *summary; /* One sentence, for the operations page. */
    struct {
        const nn_form *items;
        uint32_t count;
    } forms;
    /* Optional rules that the signature cannot state, checked when the operation is added. It sees
     * declared types alone: ranks and dimensions may be unknown, and `data` and `channels` NULL. */
    int (*validate)(const nn_call *call);
    /* Checks shapes and parameters and sets every output's shape. Input shapes are resolved and
     * ranks obey the signature; only steering inputs have data. Outputs arrive with their declared
     * shapes, to which the caller holds the result, as it does to NN_MAX_TENSOR_BYTES. */
    int (*infer)(const nn_call *call);
    /* Optional: what can be told of the outputs while some sizes or steering values are unknown,
     * or while shapes depend on data. Every input has a rank that obeys the signature, and only
     * constants have data. Outputs arrive with what the signature and `is_elementwise` tell. It
     * must state nothing that `infer` could contradict, and need check only what it reads. */
    int (*outline)(const nn_call *call);
    /* The reference code, run after `infer` succeeded, unless every output is empty. Omitted
     * outputs still have room. Inputs that do not steer may be a client's memory and change at any
     * time: read an index once, then check it, and copy values before sorting them. */
    int (*compute)(const nn_call *call);
    /* Output shapes follow from the values. `infer` then only checks, and `compute`, whose inputs
     * are private copies, gets room for each output from nn_allocate_output. */
    bool shapes_depend_on_data;
    /* Equal inputs need not give equal outputs, so the compiler never folds it. */
    bool is_random;
    /* Each output element depends only on the input elements at its own (broadcast) position. */
    bool is_elementwise;
    /* The output has the bytes of the first input. */
    bool is_view;
    /* Narrowing its floats would change what it means, so a lower precision leaves it alone. */
    bool is_exact;
    /* Tells apart the operations that share their functions. */
    const void *variant;
};
