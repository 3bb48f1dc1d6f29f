/* A file's first subgraph: its inputs at the caller's sizes, its outputs, and the state that it
 * carries from run to run. */
#pragma once

#include "bindings/tflite/import.h"

typedef struct tfl_port {
    nnapid_tflite_tensor tensor;
    nn_shape shape; /* Holds the tensor's dimensions. */
} tfl_port;

typedef struct tfl_ports {
    tfl_port *items;
    uint32_t count;
} tfl_ports;

typedef struct tfl_ends {
    tfl_ports inputs, outputs, states;
} tfl_ends;

/* Builds import->main. The result lives in the import's session and in the file. */
tfl_ends tfl_lower_main_graph(tfl_import *import, nnapid_tflite_sizes sizes);
