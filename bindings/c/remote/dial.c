#include "bindings/c/remote/dial.h"
#include "server/protocol/token.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define MILLISECOND UINT64_C(1000000)
#define DEFAULT_SILENCE_NS (5000 * MILLISECOND)
/* An address whose daemon has just fallen silent gets little time to answer a greeting, so that
 * the calls which follow do not each wait as long again. */
#define SUSPECT_GREETING_NS (500 * MILLISECOND)
#define SUSPICION_NS (30000 * MILLISECOND)

/* One attempt to reach a daemon. */
typedef struct dialer {
    const nn_control *control;
    uint64_t silence_limit_ns, greeting_limit_ns;
    uint64_t fell_silent_at_ns;
    nn_link *link;
} dialer;

/* Whether a daemon that runs as this user may be given our models. */
typedef bool trust_rule(uid_t user);

/* An address is empty for the default sockets. */
static pthread_mutex_t current_lock = PTHREAD_MUTEX_INITIALIZER;
static nn_link *current;
static nn_address_string current_address, suspect_address;
static uint64_t suspect_until_ns;

static void lock_current(void) {
    pthread_mutex_lock(&current_lock);
}

static void unlock_current(void) {
    pthread_mutex_unlock(&current_lock);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(lock_current, unlock_current, unlock_current);
}

static int read_silence_limit(uint64_t *limit_ns, nn_error *error) {
    const char *text = secure_getenv("NNAPID_SILENCE_MS");
    *limit_ns = DEFAULT_SILENCE_NS;
    if (!text || !*text) return 0;
    uint64_t milliseconds = strtoull(text, NULL, 10);
    if (text[strspn(text, "0123456789")] || milliseconds > INT32_MAX ||
        (milliseconds && milliseconds < 200))
        return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                       "NNAPID_SILENCE_MS takes a whole number from 200, or 0 for no limit, "
                       "not \"%.64s\"",
                       text);
    *limit_ns = milliseconds * MILLISECOND;
    return 0;
}

static int greet(const dialer *self, bool is_local, nn_error *error) {
    const char *token_file = is_local ? NULL : secure_getenv("NNAPID_TOKEN_FILE");
    nn_token token = {0};
    if (token_file && *token_file) NN_TRY(nn_token_read(token_file, &token, error));
    nn_exchange hello = {NN_DAEMON_HELLO, json_object_new_object(), .control = self->control};
    if (token.text[0]) nn_json_put_text(hello.params, "token", token.text);
    int code = nn_link_call(self->link, &hello, error);
    /* A proxy may stand between, so both ends must be able to pass descriptors. */
    self->link->shared_memory =
        is_local && json_object_get_boolean(nn_json_field(hello.result, "shared_memory"));
    nn_exchange_clear(&hello);
    if (code == ANEURALNETWORKS_UNAVAILABLE_DEVICE)
        return nn_add_context(error, "refused (see NNAPID_TOKEN_FILE)");
    return code == ANEURALNETWORKS_DEAD_OBJECT ? error->code = ANEURALNETWORKS_UNAVAILABLE_DEVICE
                                               : code;
}

static bool is_us_or_root(uid_t user) {
    return user == geteuid() || user == 0;
}

static bool is_us_root_or_service(uid_t user) {
    struct passwd entry, *found = NULL;
    char text[4096];
    return is_us_or_root(user) || (getpwnam_r("nnapid", &entry, text, sizeof text, &found) == 0 &&
                                   found && found->pw_uid == user);
}

/* Nobody chose a default socket, and anyone who can write to its folder could have put it there. */
static int check_owner(int socket, trust_rule *trusts, nn_error *error) {
    struct ucred peer;
    socklen_t length = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 && trusts(peer.uid))
        return 0;
    return nn_fail(error, ANEURALNETWORKS_UNAVAILABLE_DEVICE, "it belongs to another user");
}

/* No other thread knows the link yet. */
static int open_endpoint(const dialer *self, const nn_endpoint *endpoint, trust_rule *trusts,
                         nn_error *error) {
    nn_channel *channel = &self->link->channel;
    bool is_local = endpoint->any.sa_family == AF_UNIX;
    NN_TRY(nn_channel_connect(channel, endpoint, self->control, error));
    if (trusts) NN_TRY(check_owner(channel->socket, trusts, error));
    if (!is_local) nn_tune_tcp_socket(channel->socket);
    NN_TRY(greet(self, is_local, error));
    channel->silence_limit_ns = self->silence_limit_ns;
    return 0;
}

/* `trusts` is NULL for an address that the user named. */
static int open_address(dialer *self, const char *text, trust_rule *trusts, nn_error *error) {
    nn_address address;
    NN_TRY(nn_address_resolve(text, &address, error));
    for (const nn_endpoint *each = address.endpoints; each < address.endpoints + address.count;
         each++) {
        if (nn_link_create(each->any.sa_family, self->greeting_limit_ns, &self->link, error))
            continue;
        if (open_endpoint(self, each, trusts, error) == 0) return 0;
        self->fell_silent_at_ns =
            MAX(self->fell_silent_at_ns, self->link->channel.fell_silent_at_ns);
        nn_link_release(self->link);
        self->link = NULL;
    }
    return nn_add_context(error, "cannot reach the daemon at %s", text);
}

static int open_default(dialer *self, nn_error *error) {
    nn_address_string own = nn_user_address();
    if (strcmp(own.text, NN_SYSTEM_ADDRESS) != 0) {
        int code = open_address(self, own.text, is_us_or_root, error);
        if (code != ANEURALNETWORKS_UNAVAILABLE_DEVICE && code != ANEURALNETWORKS_BAD_DATA)
            return code;
    }
    return open_address(self, NN_SYSTEM_ADDRESS, is_us_root_or_service, error);
}

/* The next four are called with the lock held. */

static bool current_serves(const char *address) {
    nn_error ignored;
    return current && !current->retired && strcmp(current_address.text, address) == 0 &&
           nn_link_check_alive(current, &ignored) == 0;
}

static void suspect(const char *address, uint64_t fell_silent_at_ns) {
    if (!fell_silent_at_ns || fell_silent_at_ns + SUSPICION_NS <= suspect_until_ns) return;
    snprintf(suspect_address.text, sizeof suspect_address.text, "%s", address);
    suspect_until_ns = fell_silent_at_ns + SUSPICION_NS;
}

static bool is_suspect(const char *address) {
    if (current && current->channel.dead)
        suspect(current_address.text, current->channel.fell_silent_at_ns);
    return nn_now_ns() < suspect_until_ns && strcmp(suspect_address.text, address) == 0;
}

/* Returns the link that is no longer wanted, if any. */
static nn_link *adopt(nn_link *link, const char *address) {
    if (current_serves(address)) return link;
    nn_link *previous = current;
    if (previous) previous->retired = true;
    current = link;
    snprintf(current_address.text, sizeof current_address.text, "%s", address);
    suspect_until_ns = 0;
    return previous;
}

int nn_dial(const char *address, const nn_control *control, nn_error *error) {
    const char *name = address ? address : "";
    lock_current();
    bool connected = current_serves(name), hurried = !connected && is_suspect(name);
    unlock_current();
    if (connected) return 0;

    /* Connecting may take seconds, so no lock is held, and another thread may win. */
    dialer self = {.control = control};
    NN_TRY(read_silence_limit(&self.silence_limit_ns, error));
    self.greeting_limit_ns =
        hurried ? MIN(self.silence_limit_ns, SUSPECT_GREETING_NS) : self.silence_limit_ns;
    int code = address ? open_address(&self, address, NULL, error) : open_default(&self, error);
    lock_current();
    nn_link *unwanted = code ? NULL : adopt(self.link, name);
    if (code && !hurried) suspect(name, self.fell_silent_at_ns);
    unlock_current();
    nn_link_release(unwanted);
    nn_links_sweep();
    return code;
}

nn_link *nn_current_link(void) {
    lock_current();
    nn_link *link = nn_link_retain(current);
    unlock_current();
    return link;
}
