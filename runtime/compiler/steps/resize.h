/* The steps that resize images. */
#pragma once

#include "runtime/compiler/graph.h"
#include "runtime/ops/resize.h"

/* Whether the kernels serve this type and these sizes. */
bool nn_resize_suits_kernels(const nn_resize *resize);
