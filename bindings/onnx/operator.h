/* One node as its lowering sees it: inputs, attributes and the outputs to fill.
 *
 * An input or attribute that the lowering never asks for gets the node refused, so that what a
 * newer operator set or a vendor adds is never passed over. */
#pragma once

#include "bindings/onnx/compose.h"
#include "bindings/onnx/tensors.h"

typedef struct onnx_scope onnx_scope;

typedef struct onnx_attribute {
    const char *name;
    onnx_bytes message;
    onnx_scope *scope; /* Where it was written, whose values a subgraph sees. */
    bool is_read;
} onnx_attribute;

typedef struct onnx_attributes {
    onnx_attribute *items; /* By name. */
    uint32_t count;
} onnx_attributes;

typedef struct onnx_operator {
    nb_graph *graph;
    onnx_storage *storage;
    nb_graph *outside_loop; /* NULL unless the node is directly in a loop's body. */
    int32_t version;        /* Of its domain's operator set. */
    int32_t code;           /* From the lowering's row. */
    onnx_attributes attributes;
    nb_values inputs; /* NULL where omitted. */
    bool *is_input_read;
    nb_values outputs;
    bool *is_output_named;
} onnx_operator;

/* A lowering gives its first output, and passes any others to onnx_set_output. */
typedef nb_value *onnx_lower(onnx_operator *op);

enum {
    /* It works on 16-bit real numbers in FP32, and its results are rounded once. */
    ONNX_WIDE = 1 << 0,
    /* It only moves the elements of its first input, or of all its inputs. */
    ONNX_MOVES = 1 << 1,
    ONNX_JOINS = 1 << 2,
    /* It takes integers of 2 and 4 bits. Those that only move elements need not say so. */
    ONNX_NARROW = 1 << 3,
    ONNX_SEQUENCES = 1 << 4,
};

typedef struct onnx_lowering {
    const char *name; /* After its domain and a full stop, unless that is the default one. */
    onnx_lower *lower;
    int32_t code; /* For lowerings that serve several operators: usually an operation. */
    uint32_t flags;
} onnx_lowering;

#define ONNX_MICROSOFT(name) "com.microsoft." name

#define ONNX_REFUSE(op, ...) nb_refuse((op)->graph->session, __VA_ARGS__)

nb_value *onnx_input(onnx_operator *op, uint32_t index);
/* NULL if left out. */
nb_value *onnx_optional_input(onnx_operator *op, uint32_t index);
/* All from `first` on, none of which may be left out. */
nb_values onnx_inputs_from(onnx_operator *op, uint32_t first);
/* An input of one element, with rank 0; NULL if left out. */
nb_value *onnx_optional_scalar(onnx_operator *op, uint32_t index);
nb_value *onnx_scalar_input(onnx_operator *op, uint32_t index);

static inline bool onnx_wants_output(const onnx_operator *op, uint32_t index) {
    return index < op->outputs.count && op->is_output_named[index];
}
void onnx_set_output(onnx_operator *op, uint32_t index, nb_value *value);
/* Sets them all, and gives the first. */
nb_value *onnx_set_outputs(onnx_operator *op, nb_values values);

/* NULL if left out. Asking also passes over an attribute that does not bear on the result. */
onnx_attribute *onnx_find_attribute(onnx_operator *op, const char *name);
/* A field of an attribute, which must be of that AttributeType; empty if it is left out. */
onnx_bytes onnx_attribute_of_type(onnx_operator *op, const char *name, int32_t type);
#define ONNX_ATTRIBUTE(op, name, TYPE)                                                             \
    onnx_attribute_of_type(op, name, onnx_AttributeProto_AttributeType_##TYPE)

int64_t onnx_long(onnx_operator *op, const char *name, int64_t otherwise);
int32_t onnx_int(onnx_operator *op, const char *name, int32_t otherwise);
int32_t onnx_required_int(onnx_operator *op, const char *name);
/* One that must be given, and be above 0. */
int32_t onnx_count(onnx_operator *op, const char *name);
static inline bool onnx_flag(onnx_operator *op, const char *name, bool otherwise) {
    return onnx_long(op, name, otherwise) != 0;
}
float onnx_float(onnx_operator *op, const char *name, float otherwise);
const char *onnx_string(onnx_operator *op, const char *name, const char *otherwise);
/* The type that an attribute names, or `otherwise`. */
int32_t onnx_type_attribute(onnx_operator *op, const char *name, int32_t otherwise);

/* Which of `words` a string is. The first is the default. */
int32_t onnx_choose(onnx_operator *op, const char *name, const char *const *words, size_t count);
#define ONNX_CHOICE(op, name, ...)                                                                 \
    onnx_choose(op, name, (const char *[]){__VA_ARGS__}, NN_COUNT(((const char *[]){__VA_ARGS__})))

/* Attributes as constant lists, of INT64, saturated INT32 and FP32; NULL if left out. */
nb_value *onnx_longs(onnx_operator *op, const char *name);
nb_value *onnx_ints(onnx_operator *op, const char *name);
nb_value *onnx_floats(onnx_operator *op, const char *name);

/* An INT32 list that is an input, or in older operator sets an attribute; NULL if it is neither. */
nb_value *onnx_optional_list(onnx_operator *op, uint32_t index, const char *name);
nb_value *onnx_list(onnx_operator *op, uint32_t index, const char *name);

/* Lowerings to op->code of the first input, and of the first two. */
onnx_lower onnx_lower_unary, onnx_lower_binary;
