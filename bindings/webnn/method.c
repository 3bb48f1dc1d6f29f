#include "bindings/webnn/method.h"

const webnn_rule webnn_single_input[] = {
    {"input", WEBNN_ANY_RANK}, {"output", WEBNN_ANY_RANK}, {0}};
const webnn_rule webnn_single_input_with_axis[] = {
    {"input", WEBNN_RANK_FROM(1)}, {"output", WEBNN_RANK_FROM(1)}, {0}};
