/* Turns dequantizing, operating and quantizing into the operation's quantized form.
 *
 * That rounds once where the real numbers are rounded several times, so a result that lies within
 * FP32's error of a tie may fall to the other side. It is done here and not in a compiler pass, so
 * that both devices are given the same model and agree bit for bit. */
#pragma once

#include "runtime/builder/graph.h"

/* The real `value` with the type and quantization of `like`, computed from quantized tensors; NULL
 * if it cannot be. */
nb_value *nb_quantized_form(nb_graph *graph, nb_value *value, const nb_value *like);
