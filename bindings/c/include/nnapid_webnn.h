/* Builds a model from WebNN's operations, for whoever binds that API to a language.
 *
 * Functions that return int return a ResultCode. BAD_DATA is what WebNN calls a TypeError, and
 * leaves the builder usable. The caller releases JSON text with free(). */
#ifndef NNAPID_WEBNN_H
#define NNAPID_WEBNN_H

#include "NeuralNetworks.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An MLOpSupportLimits. */
int nnapid_webnn_limits(char **json);

/* Checks an MLOperandDescriptor, {"dataType": "int8", "shape": [2, 3]}, and gives its byte length.
 */
int nnapid_webnn_measure(const char *descriptor, size_t *bytes);

/* For one thread at a time. */
typedef struct nnapid_webnn_builder nnapid_webnn_builder;

int nnapid_webnn_create(nnapid_webnn_builder **builder);
void nnapid_webnn_free(nnapid_webnn_builder *builder);

/* Calls a method of MLGraphBuilder. `arguments` is a JSON object of its arguments, its options and
 * its descriptor's members, by their names in the specification. An operand is its "id", and a
 * number may be NaN or Infinity. `data`, which is copied, is for a "constant" that has a shape.
 * `results` is a list of {"id", "dataType", "shape"}. */
int nnapid_webnn_add(nnapid_webnn_builder *builder, const char *method, const char *arguments,
                     const void *data, size_t size, char **results);

/* A finished model with these inputs and outputs, which outlives the builder. Inputs on which no
 * output depends may be left out. The builder can then only be freed. */
int nnapid_webnn_finish(nnapid_webnn_builder *builder, uint32_t input_count, const uint32_t *inputs,
                        uint32_t output_count, const uint32_t *outputs,
                        ANeuralNetworksModel **model);

#ifdef __cplusplus
}
#endif

#endif
