#include "harness_options.h"

#include <getopt.h>

enum { EXIT_USAGE = 2, MOST_SECONDS = 86400 };

Settings settings;

static const char usage[] =
    "usage: nnapi-tests [OPTION]...\n"
    "Runs the generated cases in every way, tests the API's rules, and prints TAP.\n\n"
    "  --filter REGEX         only the cases whose FOLDER/NAME matches\n"
    "  --way NAME             only this way of running; may be repeated\n"
    "  --shard I/N            only the Ith of N equal parts, from 1\n"
    "  --list                 print the cases' names, and run nothing\n"
    "  --device NAME          compile for this device alone\n"
    "  --known-failures FILE  failures that do not count, one on each line\n"
    "  --stop-on-failure      end at the first case that fails\n"
    "  --timeout SECONDS      the limit for each way of each case (60)\n"
    "  --junit FILE           also write JUnit XML\n"
    "  --json FILE            also write a line of JSON for each case\n\n"
    "example: nnapi-tests --filter 'conv.*quant8' --junit results.xml\n\n";

void refuse(const char *subject, const char *cause) {
    fprintf(stderr, "nnapi-tests: %s: %s\n", subject, cause);
    exit(EXIT_USAGE);
}

static _Noreturn void end_with_ways(FILE *file) {
    fputs("ways:", file);
    for (int way = 0; way < WAY_COUNT; way++) fprintf(file, " %s", way_name(way));
    fputc('\n', file);
    exit(file == stdout ? EXIT_SUCCESS : EXIT_USAGE);
}

static int parse_seconds(const char *text) {
    char *end;
    long seconds = strtol(text, &end, 10);
    if (*end || seconds < 1 || seconds > MOST_SECONDS)
        refuse("--timeout", "takes whole seconds from 1 to 86400");
    return (int)seconds;
}

static void parse_shard(const char *text, Options *options) {
    char *end;
    options->shard = strtol(text, &end, 10);
    options->shard_count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || options->shard < 1 || options->shard > options->shard_count)
        refuse("--shard", "takes I/N, with I from 1 to N");
}

static int parse_way(const char *name) {
    for (int way = 0; way < WAY_COUNT; way++)
        if (strcasecmp(name, way_name(way)) == 0) return way;
    fprintf(stderr, "nnapi-tests: --way: there is no way named %s\n", name);
    end_with_ways(stderr);
}

Options parse_options(int argc, char **argv) {
    static const struct option known[] = {
        {"filter", required_argument, NULL, 'f'},
        {"way", required_argument, NULL, 'w'},
        {"shard", required_argument, NULL, 's'},
        {"list", no_argument, NULL, 'l'},
        {"device", required_argument, NULL, 'd'},
        {"known-failures", required_argument, NULL, 'k'},
        {"stop-on-failure", no_argument, NULL, 'x'},
        {"timeout", required_argument, NULL, 't'},
        {"junit", required_argument, NULL, 'j'},
        {"json", required_argument, NULL, 'J'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    Options options = {.filter = "^", .timeout_seconds = 60, .shard = 1, .shard_count = 1};
    bool names_ways = false;
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (option) {
        case 'f': options.filter = optarg; break;
        case 'w': names_ways = options.runs_way[parse_way(optarg)] = true; break;
        case 's': parse_shard(optarg, &options); break;
        case 'l': options.lists = true; break;
        case 'd': settings.device_name = optarg; break;
        case 'k': read_known_failures(optarg); break;
        case 'x': options.stops_on_failure = true; break;
        case 't': options.timeout_seconds = parse_seconds(optarg); break;
        case 'j': options.junit = optarg; break;
        case 'J': options.json = optarg; break;
        case 'h': fputs(usage, stdout); end_with_ways(stdout);
        default: fputs(usage, stderr); end_with_ways(stderr);
        }
    }
    if (optind < argc) refuse(argv[optind], "not an option; --filter selects cases");
    for (int way = 0; way < WAY_COUNT && !names_ways; way++) options.runs_way[way] = true;
    return options;
}
