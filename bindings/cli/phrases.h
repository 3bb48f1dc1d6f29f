/* Shapes and sizes as the commands print them. */
#pragma once

#include "bindings/cli/json.h"

typedef struct cli_phrase {
    char text[400];
} cli_phrase;

/* "[1, 224, 224, 3]" */
cli_phrase cli_shape_text(uint32_t rank, const uint32_t *dimensions);
cli_phrase cli_json_shape_text(json_object *shape);
/* "1.5 MiB" */
cli_phrase cli_size_text(double bytes);
