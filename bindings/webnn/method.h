/* MLGraphBuilder's operations. A row's rules are both what is checked and what opSupportLimits()
 * reports. */
#pragma once

#include "bindings/webnn/call.h"

/* The most operands that concat takes, and that split gives. */
enum { WEBNN_MAX_PARTS = 8192 };

typedef struct webnn_rule {
    const char *name; /* A result's begins with "output". */
    uint32_t least_rank, most_rank;
    webnn_types types; /* With none it has the method's, as do all such operands, and the same. */
    bool is_option;
} webnn_rule;

#define WEBNN_RANK(rank) .least_rank = (rank), .most_rank = (rank)
#define WEBNN_RANK_FROM(rank) .least_rank = (rank), .most_rank = WEBNN_MAX_RANK
#define WEBNN_ANY_RANK WEBNN_RANK_FROM(0)

/* Lists of rules and of methods end with an empty entry. */
typedef struct webnn_method {
    const char *name;
    const webnn_rule *rules;
    webnn_types types;
    nb_value *(*build)(webnn_call *call);
    int32_t code; /* For `build`, where it serves several methods. */
} webnn_method;

/* An input and an output, of any rank; and of at least one axis. */
extern const webnn_rule webnn_single_input[], webnn_single_input_with_axis[];

extern const webnn_method webnn_elementwise_methods[], webnn_movement_methods[],
    webnn_indexing_methods[], webnn_reduction_methods[], webnn_window_methods[],
    webnn_layer_methods[], webnn_recurrent_methods[];
