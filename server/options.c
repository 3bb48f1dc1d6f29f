#include "server/options.h"

#include <argp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "runtime/executor/resources.h"
#include "server/peer.h"
#include "server/protocol/byte_size.h"

const char *argp_program_version = "nnapid " NNAPID_VERSION;

enum {
    LISTEN = 256,
    SOCKET_GROUP,
    TOKEN_FILE,
    HIGH_PRIORITY,
    THREADS,
    MEMORY_BUDGET,
    CACHE_DIR,
    CACHE_LIMIT,
    MAX_CONNECTIONS,
    CLIENT_MEMORY,
    USER_MEMORY,
    TOTAL_MEMORY,
    CLIENT_OBJECTS,
    CLIENT_QUEUE,
    METRICS,
    LOG_LEVEL,
    DRAIN_TIMEOUT,
};

static const struct argp_option flags[] = {
    {.doc = "Where to serve:"},
    {"listen", LISTEN, "ADDRESS", 0,
     "unix:PATH, tcp:HOST:PORT, or tcp:PORT for loopback; may be repeated (default: the sockets "
     "that systemd passes, or else nnapid.sock in the user's runtime folder)"},
    {"socket-group", SOCKET_GROUP, "GROUP", 0, "let this group use the Unix sockets too"},
    {"token-file", TOKEN_FILE, "FILE", 0,
     "the secret that TCP clients must present; without one, TCP serves only the daemon's own user, on loopback"},
    {"high-priority", HIGH_PRIORITY, "USER", 0,
     "let this user take high priority, as the daemon's own may; \"tcp:\" names all who present the token; may be repeated"},
    {.doc = "Computing:"},
    {"threads", THREADS, "N", 0, "threads that compute (default: the cores available)"},
    {"memory-budget", MEMORY_BUDGET, "SIZE", 0,
     "packed weights to keep in memory (default: all of them)"},
    {"cache-dir", CACHE_DIR, "FOLDER", 0,
     "for weights that leave memory; TMPDIR or /var/tmp by default"},
    {"cache-limit", CACHE_LIMIT, "SIZE", 0, "has no effect"},
    {.doc = "Limits:"},
    {"max-connections", MAX_CONNECTIONS, "N", 0, "connections at once (default: 1024)"},
    {"client-memory", CLIENT_MEMORY, "SIZE", 0,
     "memory that one process may hold (default: half of the machine's)"},
    {"user-memory", USER_MEMORY, "SIZE", 0,
     "memory that one user's processes may hold (default: 65% of the machine's)"},
    {"total-memory", TOTAL_MEMORY, "SIZE", 0,
     "memory that all clients may hold (default: 80% of the machine's)"},
    {"client-objects", CLIENT_OBJECTS, "N", 0,
     "handles that one process may hold (default: 16384)"},
    {"client-queue", CLIENT_QUEUE, "N", 0,
     "requests that one process may have unanswered (default: 256)"},
    {.doc = "Operating:"},
    {"metrics", METRICS, "ADDRESS", 0, "serve Prometheus metrics over HTTP at /metrics"},
    {"log-level", LOG_LEVEL, "LEVEL", 0, "error, warning, info or debug (default: info)"},
    {"drain-timeout", DRAIN_TIMEOUT, "SECONDS", 0,
     "how long accepted work may take to finish after SIGTERM (default: 10)"},
    {0},
};

static const char *flag_name(int key) {
    const struct argp_option *flag = flags;
    while (flag->key != key) flag++;
    return flag->name;
}

static uint32_t read_count(struct argp_state *state, int key, const char *text, uint32_t lowest,
                           uint32_t highest) {
    unsigned long value = strtoul(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || value < lowest || value > highest)
        argp_error(state, "--%s takes a whole number from %u to %u, not \"%s\"", flag_name(key),
                   lowest, highest, text);
    return (uint32_t)value;
}

static size_t read_size(struct argp_state *state, int key, const char *text) {
    size_t bytes = 0;
    nn_error error;
    if (nn_parse_byte_size(flag_name(key), text, &bytes, &error))
        argp_error(state, "--%s", error.message);
    return bytes;
}

static size_t read_memory_limit(struct argp_state *state, int key, const char *text) {
    size_t bytes = read_size(state, key, text);
    if (bytes < 1 << 20) argp_error(state, "--%s needs 1M or more", flag_name(key));
    return bytes;
}

static uid_t read_user(struct argp_state *state, int key, const char *text) {
    if (strcmp(text, "tcp:") == 0) return UNKNOWN_UID;
    const struct passwd *user = getpwnam(text);
    if (user) return user->pw_uid;
    if (text[strspn(text, "0123456789")]) argp_error(state, "there is no user \"%s\"", text);
    return read_count(state, key, text, 0, UNKNOWN_UID - 1);
}

/* A limit that is not given never undercuts a narrower one that is. */
static void complete_memory_limits(nnd_options *options) {
    size_t percent = nn_usable_memory() / 100;
    if (!options->user_memory) options->user_memory = MAX(65 * percent, options->client_memory);
    if (!options->total_memory) options->total_memory = MAX(80 * percent, options->user_memory);
}

static log_level read_level(struct argp_state *state, const char *text) {
    for (log_level level = 0; log_level_words[level]; level++)
        if (strcasecmp(text, log_level_words[level]) == 0) return level;
    argp_error(state, "--log-level takes error, warning, info or debug, not \"%s\"", text);
    return LEVEL_INFO;
}

static error_t read_flag(int key, char *text, struct argp_state *state) {
    nnd_options *chosen = state->input;
    switch (key) {
    case LISTEN:
        if (chosen->listen_count == MAX_LISTEN_OPTIONS)
            argp_error(state, "--listen may be given at most %d times", MAX_LISTEN_OPTIONS);
        chosen->listen[chosen->listen_count++] = text;
        break;
    case SOCKET_GROUP: chosen->socket_group = text; break;
    case TOKEN_FILE: chosen->token_file = text; break;
    case HIGH_PRIORITY:
        if (chosen->urgent_user_count == MAX_URGENT_USERS)
            argp_error(state, "--high-priority may be given at most %d times", MAX_URGENT_USERS);
        chosen->urgent_users[chosen->urgent_user_count++] = read_user(state, key, text);
        break;
    case THREADS: chosen->engine.threads = read_count(state, key, text, 0, 1024); break;
    case MEMORY_BUDGET: chosen->engine.memory_budget = read_size(state, key, text); break;
    case CACHE_DIR: chosen->engine.scratch_directory = text; break;
    case CACHE_LIMIT: break;
    case MAX_CONNECTIONS: chosen->max_connections = read_count(state, key, text, 1, 1 << 20); break;
    case CLIENT_MEMORY: chosen->client_memory = read_memory_limit(state, key, text); break;
    case USER_MEMORY: chosen->user_memory = read_memory_limit(state, key, text); break;
    case TOTAL_MEMORY: chosen->total_memory = read_memory_limit(state, key, text); break;
    case CLIENT_OBJECTS: chosen->client_objects = read_count(state, key, text, 1, 1 << 20); break;
    case CLIENT_QUEUE: chosen->client_queue = read_count(state, key, text, 1, 1 << 16); break;
    case METRICS: chosen->metrics = text; break;
    case LOG_LEVEL: chosen->log_level = read_level(state, text); break;
    case DRAIN_TIMEOUT: chosen->drain_seconds = read_count(state, key, text, 0, 86400); break;
    case ARGP_KEY_ARG: argp_error(state, "unexpected argument \"%s\"", text); break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static nnd_options default_options(void) {
    return (nnd_options){.client_memory = nn_usable_memory() / 2,
                         .client_objects = 16384,
                         .client_queue = 256,
                         .max_connections = 1024,
                         .drain_seconds = 10,
                         .log_level = LEVEL_INFO};
}

nnd_options options_parse(int argument_count, char **arguments) {
    static const struct argp parser = {
        .options = flags,
        .parser = read_flag,
        .doc = "Serves Android's Neural Networks API to other processes.\v"
               "A SIZE is a number of bytes, or ends in K, M, G or T. NNAPID_ISA caps the "
               "instruction set. Clients find the daemon by NNAPID_ADDRESS, and their token by "
               "NNAPID_TOKEN_FILE."};
    nnd_options chosen = default_options();
    argp_err_exit_status = 2;
    argp_parse(&parser, argument_count, arguments, 0, NULL, &chosen);
    complete_memory_limits(&chosen);
    return chosen;
}
