/* All of MLGraphBuilder's operations. */
#pragma once

#include "bindings/webnn/method.h"

/* Checks the operands against the method's rules, and gives its results. */
nb_values webnn_apply(webnn_call *call, const char *name);

/* An MLOpSupportLimits, for the caller to release. */
json_object *webnn_limits(void);
