/* One call of a builder's method, and how to read its arguments by name.
 *
 * Whatever is wrong unwinds, as runtime/builder/session.h describes. A reader that takes no
 * default refuses an argument that is missing. */
#pragma once

#include <json-c/json.h>

#include "bindings/webnn/types.h"
#include "runtime/builder/numbers.h"

typedef struct webnn_call {
    nb_graph *graph;
    nb_values operands; /* By id. The `note` of each is its webnn_type. */
    json_object *arguments;
    int32_t code;           /* Of the method's row. */
    nb_values more_results; /* Those that follow the one that the method gives. */
    bool gives_nibbles;
    /* Set if the specification gives the result a shape but no values. It is then a stand-in, an
     * input of the graph, and this is why no graph that needs it can be built. */
    const char *lacks_meaning;
} webnn_call;

#define WEBNN_REFUSE(call, ...) nb_refuse((call)->graph->session, __VA_ARGS__)

/* NULL if it is not given. */
json_object *webnn_argument(const webnn_call *call, const char *name);

nb_value *webnn_operand_with_id(const webnn_call *call, int64_t id);
/* NULL if it is not given. The table has seen to those that must be. */
nb_value *webnn_operand(const webnn_call *call, const char *name);
/* Of an argument that is an operand, a list of them, or not given. */
nb_values webnn_operands(const webnn_call *call, const char *name);
static inline const webnn_type *webnn_operand_type(const nb_value *operand) {
    return operand->note;
}
/* Gives the operand, or NULL if it is not given. */
nb_value *webnn_operand_shaped(const webnn_call *call, const char *name, nn_shape shape);

bool webnn_flag(const webnn_call *call, const char *name, bool otherwise);
int32_t webnn_integer(const webnn_call *call, const char *name);
int32_t webnn_integer_or(const webnn_call *call, const char *name, int32_t otherwise);
/* "axis", which must be one of the operand's. A negative default is none. */
int32_t webnn_axis(const webnn_call *call, const nb_value *of, int32_t otherwise);
/* Rounded to the operand's type, as the specification has it. */
float webnn_real(const webnn_call *call, const char *name, const nb_value *like, double otherwise);
/* An MLNumber as a constant of rank 0, or NULL if it is not given. */
nb_value *webnn_number(const webnn_call *call, const char *name, int32_t code);

/* The position of a word among `words`, which end with NULL. With no word it is 0. */
int webnn_find_word(const webnn_call *call, json_object *word, const char *const *words);
#define WEBNN_CHOICE(call, name, ...)                                                              \
    webnn_find_word(call, webnn_argument(call, name), (const char *const[]){__VA_ARGS__, NULL})
const webnn_type *webnn_data_type(const webnn_call *call, const char *name);

/* An argument that is a list, whose length goes to `count`. */
json_object *webnn_list(const webnn_call *call, const char *name, uint32_t *count);
/* The same, for one that must have `count` items. */
json_object *webnn_list_of(const webnn_call *call, const char *name, uint32_t count);
/* `count` integers of at least `least`. If the list is not given, each is `least`. */
int32_t *webnn_integers_or_least(const webnn_call *call, const char *name, uint32_t count,
                                 int32_t least);
int32_t *webnn_integers(const webnn_call *call, const char *name, uint32_t count, int32_t least);
/* The list "axes": different ones of the operand's. If it is not given, those from `first` on. */
nb_value *webnn_axes(const webnn_call *call, const nb_value *of, uint32_t first);
/* Checked for tensors of that type. */
nn_shape webnn_shape(const webnn_call *call, const char *name, const webnn_type *type);
