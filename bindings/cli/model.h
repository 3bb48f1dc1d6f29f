/* A compiled model file with room for its tensors, as run, bench and inspect need it. */
#pragma once

#include <nnapid.h>

#include "bindings/cli/options.h"

typedef struct cli_model {
    const cli_options *options;
    nnapid_tflite *file;     /* Until it is compiled. */
    json_object *signatures; /* The names of the file's. */
    json_object *metadata;
    cli_tensors inputs, outputs, states, next_states;
    ANeuralNetworksCompilation *compilation;
    ANeuralNetworksBurst *burst;
    ANeuralNetworksExecution *execution;
    bool is_profiling, has_run;
    bool has_stale_room; /* The execution knows an output's buffer that has been replaced. */
} cli_model;

double cli_now_ms(void);
const ANeuralNetworksDevice *cli_find_device(const char *wanted);

cli_model cli_open_model(const cli_options *options);
void cli_compile_model(cli_model *model);
/* Each run starts from the initial state. */
void cli_execute(cli_model *model);
/* Makes later runs record their steps' times. */
void cli_start_profiling(cli_model *model);
void cli_close_model(cli_model *model);

/* The engine's part of the status, wherever it runs, with "mode" added. */
json_object *cli_describe_engine(void);
/* The compilation's description, with its steps' "multiply_adds" summed. */
json_object *cli_describe_plan(const cli_model *model);
