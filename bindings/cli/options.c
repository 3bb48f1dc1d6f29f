#include "bindings/cli/options.h"

#include <getopt.h>
#include <math.h>
#include <nnapid.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RUN = 1, BENCH = 2, INSPECT = 4, CAPABILITIES = 8, STATUS = 16, COMPARE = 32, RECORD = 64 };
enum {
    EXECUTES = RUN | BENCH,
    COMPILES = EXECUTES | INSPECT,
    TAKES_INPUTS = EXECUTES | COMPARE | RECORD,
    TAKES_MODEL = TAKES_INPUTS | INSPECT,
    ANY = TAKES_MODEL | CAPABILITIES | STATUS
};

static const struct command {
    const char *name;
    int bit;
    cli_command *function;
    const char *operands, *summary, *example;
} commands[] = {
    {"run", RUN, cli_run, " MODEL [--input] FILE...", "Run a .tflite or ONNX model once",
     "mobilenet.tflite --input cat.jpg --labels labels.txt --top 3"},
    {"bench", BENCH, cli_bench, " MODEL", "Time a model, as a whole or step by step",
     "mobilenet.tflite --threads 1 --profile"},
    {"inspect", INSPECT, cli_inspect, " MODEL",
     "Show a model's inputs, outputs, operations and memory plan",
     "mobilenet.tflite --dot | dot -Tsvg > graph.svg"},
    {"compare", COMPARE, cli_compare, " MODEL",
     "Give each layer's error against the reference device, worst first",
     "mobilenet.tflite --input cat.jpg --precision fp16 --top 10"},
    {"record", RECORD, cli_record, " MODEL --output-dir DIR",
     "Write every layer's weights and activations",
     "mobilenet.tflite --input cat.jpg --output-dir layers"},
    {"capabilities", CAPABILITIES, cli_capabilities, "",
     "List the operations and types that nnapid runs", "--json > target.json"},
    {"status", STATUS, cli_status, "",
     "Show the daemon's clients, models, memory, queue and latency", "--json"},
};

const char *const cli_precisions[] = {"fp32", "fp16", "bf16", NULL};
const char *const cli_devices[] = {"nnapid-cpu", "nnapi-reference", NULL};
static const char *const fits[] = {"stretch", "crop", "pad", NULL};

typedef enum kind {
    FLAG,
    TEXT,
    INPUT,
    COUNT,
    COUNT_OR_ZERO,
    SECONDS,
    CHOICE,
    CHANNELS,
    SHAPE,
    HELP
} kind;

#define FIELD(name) offsetof(cli_options, name)
static const struct setting {
    const char *name, *value;
    int commands;
    kind kind;
    size_t field;
    const char *help;
    const char *const *choices;
} settings[] = {
    {"input", "FILE...", TAKES_INPUTS, INPUT, 0,
     "one for each input, in order: .npy, JPEG, PNG or raw bytes"},
    {"output-dir", "DIR", RUN, TEXT, FIELD(output_directory), "write output_<i>.npy there"},
    {"output-dir", "DIR", RECORD, TEXT, FIELD(output_directory),
     "write layers.json and operand_<i>.bin there"},
    {"state-dir", "DIR", RUN, TEXT, FIELD(state_directory),
     "carry a recurrent model's state there from run to run"},
    {"labels", "FILE", RUN, TEXT, FIELD(labels),
     "name the first output's classes, one on each line"},
    {"top", "K", RUN, COUNT, FIELD(top), "print the K best classes (5 with --labels)"},
    {"top", "K", COMPARE, COUNT, FIELD(top), "print only the K worst layers"},
    {"mean", "M[,M,M]", TAKES_INPUTS, CHANNELS, FIELD(mean),
     "subtract this from a picture's pixels (default 127.5)"},
    {"std", "S[,S,S]", TAKES_INPUTS, CHANNELS, FIELD(deviation),
     "then divide (127.5); the model's metadata sets both defaults"},
    {"resize", "HOW", TAKES_INPUTS, CHOICE, FIELD(fit),
     "fit a picture by stretch (default), crop or pad", fits},
    {"bgr", NULL, TAKES_INPUTS, FLAG, FIELD(bgr), "put a picture's blue channel first"},
    {"quantize", NULL, TAKES_INPUTS, FLAG, FIELD(quantize),
     "quantize a .npy of real numbers for a quantized input"},
    {"seconds", "S", BENCH, SECONDS, FIELD(seconds), "keep running for this long (default 1)"},
    {"runs", "N", BENCH, COUNT, FIELD(runs), "run exactly this often instead"},
    {"warmup", "N", BENCH, COUNT_OR_ZERO, FIELD(warmup),
     "untimed runs after the first (default 2)"},
    {"profile", NULL, BENCH, FLAG, FIELD(profile),
     "give each step's time, share, GMAC/s and kernel"},
    {"trace", "FILE", BENCH, TEXT, FIELD(trace),
     "write the steps of a few runs, for ui.perfetto.dev"},
    {"burst", NULL, BENCH, FLAG, FIELD(burst), "run through an NNAPI burst"},
    {"dot", NULL, INSPECT, FLAG, FIELD(dot), "print the graph for Graphviz"},

    {"signature", "NAME", TAKES_MODEL, TEXT, FIELD(signature),
     "use this entry of the file, not its first"},
    {"batch", "N", COMPILES, COUNT, FIELD(batch), "run this many samples, each as if alone"},
    {"shape", "N,N,...", TAKES_MODEL, SHAPE, FIELD(shapes),
     "replace an input's shape; give it once for each, in order"},
    {"threads", "N", COMPILES, COUNT, FIELD(threads), "use at most this many (default: all cores)"},
    {"precision", "P", COMPILES | COMPARE, CHOICE, FIELD(precision),
     "run FP32 operations in fp32 (default), fp16 or bf16", cli_precisions},
    {"device", "NAME", COMPILES, CHOICE, FIELD(device),
     "nnapid-cpu (default), or nnapi-reference for plain code", cli_devices},
    {"low-power", NULL, COMPILES, FLAG, FIELD(low_power), "spend no extra memory on speed"},
    {"cache-dir", "DIR", COMPILES, TEXT, FIELD(cache_directory), "has no effect"},
    {"json", NULL, ANY, FLAG, FIELD(json), "print JSON"},
    {"help", NULL, ANY, HELP, 0, "print this"},
};

__attribute__((format(printf, 2, 3))) static _Noreturn void misuse(const struct command *command,
                                                                   const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("nnapi: ", stderr);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\nTry 'nnapi %s%s--help'.\n", command ? command->name : "",
            command ? " " : "");
    va_end(arguments);
    _exit(CLI_USAGE);
}

static void print_overview(void) {
    puts("Usage: nnapi COMMAND [OPTION]...\n\nCommands:");
    for (size_t i = 0; i < CLI_COUNT(commands); i++)
        printf("  %-14s%s\n", commands[i].name, commands[i].summary);
    printf("\n'nnapi COMMAND --help' lists its options; 'nnapi --version' gives the version.\n"
           "NNAPID_ADDRESS (unix:PATH, tcp:HOST:PORT or embedded) says where work runs.\n"
           "The exit status is 0 on success, 1 on failure and 2 for a wrong command line.\n"
           "\nExample:\n  nnapi %s %s\n",
           commands[0].name, commands[0].example);
}

static void print_help(const struct command *command) {
    printf("Usage: nnapi %s%s [OPTION]...\n%s.\n\nOptions:\n", command->name, command->operands,
           command->summary);
    for (const struct setting *row = settings; row < settings + CLI_COUNT(settings); row++)
        if (row->commands & command->bit)
            printf("  --%s %-*s%s\n", row->name, 16 - (int)strlen(row->name),
                   row->value ? row->value : "", row->help);
    printf("\nExample:\n  nnapi %s %s\n", command->name, command->example);
}

static bool read_channels(const char *text, cli_channels *channels) {
    for (channels->count = 0; channels->count < CLI_MOST_CHANNELS;) {
        char *end;
        double value = channels->values[channels->count++] = strtod(text, &end);
        if (end == text || !isfinite(value)) return false;
        if (*end != ',') return !*end;
        text = end + 1;
    }
    return false;
}

static bool read_shape(const char *text, cli_shapes *shapes) {
    if (shapes->count == CLI_MOST_SHAPES) return false;
    uint32_t index = shapes->count++;
    while (shapes->ranks[index] < CLI_MOST_RANK) {
        char *end;
        long size = strtol(text, &end, 10);
        if (size < 1 || size > INT32_MAX) return false;
        shapes->dimensions[index][shapes->ranks[index]++] = (uint32_t)size;
        if (*end != ',' && *end != 'x') return !*end;
        text = end + 1;
    }
    return false;
}

static const char *list_choices(const char *const *choices) {
    static char text[100];
    for (size_t i = 0, used = 0; choices[i]; i++)
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%s",
                                 !i               ? ""
                                 : choices[i + 1] ? ", "
                                                  : " or ",
                                 choices[i]);
    return text;
}

/* NULL, or else what the option takes. */
static const char *apply(const struct setting *row, const char *text, cli_options *options) {
    void *field = (char *)options + row->field;
    char *end;
    switch (row->kind) {
    case FLAG: *(bool *)field = true; return NULL;
    case TEXT: *(const char **)field = text; return *text ? NULL : "a path";
    case INPUT: options->inputs[options->input_count++] = text; return NULL;
    case CHANNELS: return read_channels(text, field) ? NULL : "1 to 4 numbers with commas between";
    case SHAPE: return read_shape(text, field) ? NULL : "1 to 10 sizes with commas between";
    case SECONDS: {
        double seconds = *(double *)field = strtod(text, &end);
        return !*end && seconds > 0 && seconds <= 86400 ? NULL : "a positive time of up to 86400";
    }
    case CHOICE:
        for (int i = 0; row->choices[i]; i++) {
            *(int *)field = i;
            if (strcasecmp(text, row->choices[i]) == 0) return NULL;
        }
        return list_choices(row->choices);
    case HELP: return NULL;
    case COUNT:
    case COUNT_OR_ZERO: {
        long count = strtol(text, &end, 10);
        *(uint32_t *)field = (uint32_t)count;
        if (end > text && !*end && count >= (row->kind == COUNT) && count <= 10000000) return NULL;
        return row->kind == COUNT ? "a whole number from 1 to 10000000"
                                  : "a whole number up to 10000000";
    }
    }
    __builtin_unreachable();
}

static void take_operand(const struct command *command, const char *text, cli_options *options) {
    if (!options->model && command->bit & TAKES_MODEL)
        options->model = text;
    else if (options->input_count || command->bit == RUN)
        options->inputs[options->input_count++] = text;
    else
        misuse(command, "%s does not expect '%s'", command->name, text);
}

static cli_command *parse_options(const struct command *command, int count, char **arguments,
                                  cli_options *options) {
    enum { OPERAND = 1, FIRST_SETTING = 256 };
    struct option known[CLI_COUNT(settings) + 1] = {0}, *next = known;
    for (int i = 0; i < (int)CLI_COUNT(settings); i++)
        if (settings[i].commands & command->bit)
            *next++ = (struct option){settings[i].name, settings[i].value != NULL, NULL,
                                      FIRST_SETTING + i};
    for (int found; (found = getopt_long(count, arguments, "-:h", known, NULL)) != -1;) {
        if (found == '?' && optopt > 0 && optopt < FIRST_SETTING)
            misuse(command, "%s has no option '-%c'", command->name, optopt);
        if (found == '?')
            misuse(command, "%s has no option '%s'", command->name, arguments[optind - 1]);
        if (found == ':') misuse(command, "%s needs a value", arguments[optind - 1]);
        if (found == OPERAND) {
            take_operand(command, optarg, options);
            continue;
        }
        if (found == 'h' || settings[found - FIRST_SETTING].kind == HELP) {
            print_help(command);
            return NULL;
        }
        const struct setting *row = &settings[found - FIRST_SETTING];
        const char *wanted = apply(row, optarg, options);
        if (wanted) misuse(command, "--%s takes %s, not '%s'", row->name, wanted, optarg);
    }
    while (optind < count) take_operand(command, arguments[optind++], options);
    if (command->bit == RECORD && !options->output_directory)
        misuse(command, "record needs --output-dir");
    if (command->bit & TAKES_MODEL && !options->model)
        misuse(command, "%s needs a model", command->name);
    if (options->batch && options->shapes.count)
        misuse(command, "--batch and --shape exclude each other");
    if (options->json && options->dot) misuse(command, "--json and --dot exclude each other");
    for (uint32_t i = 0; i < options->deviation.count; i++)
        if (options->deviation.values[i] == 0) misuse(command, "--std cannot be 0");
    return command->function;
}

cli_command *cli_parse(int count, char **arguments, cli_options *options) {
    *options = (cli_options){
        .inputs = cli_allocate((size_t)count, sizeof(char *)), .seconds = 1, .warmup = 2};
    if (count < 2)
        misuse(NULL,
               "name a command: run, bench, inspect, compare, record, capabilities or status");
    const char *name = arguments[1];
    for (size_t i = 0; i < CLI_COUNT(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return parse_options(&commands[i], count - 1, arguments + 1, options);
    if (strcmp(name, "--version") == 0)
        printf("nnapi %s\n", nnapid_version());
    else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        print_overview();
    else
        misuse(NULL, "there is no command '%s'", name);
    return NULL;
}
