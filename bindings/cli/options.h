/* The command line: the commands, their options and their help. */
#pragma once

#include "bindings/cli/tensor.h"

typedef enum cli_fit { CLI_STRETCH, CLI_CROP, CLI_PAD } cli_fit;
enum { CLI_MOST_CHANNELS = 4, CLI_MOST_SHAPES = 32 };

typedef struct cli_shapes {
    uint32_t count, ranks[CLI_MOST_SHAPES], dimensions[CLI_MOST_SHAPES][CLI_MOST_RANK];
} cli_shapes;

/* One number for all channels, or one for each. */
typedef struct cli_channels {
    double values[CLI_MOST_CHANNELS];
    uint32_t count; /* 0 if not given. */
} cli_channels;

/* Numbers and texts that were not given are 0 and NULL. */
typedef struct cli_options {
    const char *model;
    const char **inputs;
    uint32_t input_count;
    /* Compilation. */
    uint32_t batch, threads;
    cli_shapes shapes;
    const char *signature;
    int precision, device;
    bool low_power;
    const char *cache_directory;
    /* Inputs. */
    bool quantize, bgr;
    int fit;
    cli_channels mean, deviation;
    /* Results. */
    const char *output_directory, *state_directory, *labels, *trace;
    uint32_t top, runs, warmup;
    double seconds;
    bool json, profile, burst, dot;
} cli_options;

typedef void cli_command(const cli_options *options);
cli_command cli_run, cli_bench, cli_inspect, cli_compare, cli_record, cli_capabilities, cli_status;

/* In the order of options->precision and options->device; each ends with NULL. */
extern const char *const cli_precisions[], *const cli_devices[];

/* Gives the command to run, or NULL once it has printed help or the version. It ends the program
 * on a mistake. The caller frees options->inputs. */
cli_command *cli_parse(int count, char **arguments, cli_options *options);
