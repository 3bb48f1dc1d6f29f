/* What a model file says of itself, as nnapid_tflite_metadata gives it. */
#pragma once

#include <nnapid.h>

#include "bindings/cli/labels.h"
#include "bindings/cli/tensor.h"

/* Also gives each tensor its part. If the metadata is damaged, the result has only "error". */
json_object *cli_read_metadata(const nnapid_tflite *file, cli_tensors inputs, cli_tensors outputs);

/* The names of the tensor's classes. It has none unless the file gives just `class_count`. */
cli_labels cli_axis_labels(const cli_tensor *tensor, size_t class_count);
/* What this value of the tensor stands for, for the caller to free; NULL if it has no label. */
char *cli_value_label(const cli_tensor *tensor, double value);

void cli_print_metadata(json_object *metadata);
void cli_print_tensor_metadata(const cli_tensor *tensor);
