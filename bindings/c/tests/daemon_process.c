#include "bindings/c/tests/daemon_process.h"

#include <err.h>
#include <json-c/json.h>
#include <nnapid.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MICROSECONDS = 2000, MOST_POLLS = 15000 };

void daemon_start(daemon_process *daemon, const char *const *flags) {
    if (!daemon->folder[0] && !mkdtemp(strcpy(daemon->folder, "/tmp/nnapid-test-XXXXXX")))
        err(1, "mkdtemp");
    snprintf(daemon->address, sizeof daemon->address, "unix:%s/socket", daemon->folder);
    const char *script = "exec $NNAPID_EMULATOR \"${NNAPID_BUILD:-build}/bin/nnapid\" "
                         "--log-level error --listen \"$0\" \"$@\"";
    const char *arguments[32] = {"sh", "-c", script, daemon->address};
    for (size_t i = 0; flags[i]; i++) arguments[4 + i] = flags[i];

    daemon->pid = fork();
    if (daemon->pid < 0) err(1, "fork");
    if (daemon->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); /* It may be frozen by then. */
        execv("/bin/sh", (char **)arguments);
        _exit(127);
    }
    setenv("NNAPID_ADDRESS", daemon->address, 1);
    char *status = NULL;
    for (int polls = 0; nnapid_status(&status); polls++) {
        if (polls == MOST_POLLS || waitpid(daemon->pid, NULL, WNOHANG))
            errx(1, "the daemon did not start: %s", nnapid_last_error());
        usleep(POLL_MICROSECONDS);
    }
    free(status);
}

int daemon_stop(daemon_process *daemon, int signal_number) {
    int status = -1;
    kill(daemon->pid, signal_number);
    waitpid(daemon->pid, &status, 0);
    if (signal_number != SIGKILL) {
        rmdir(daemon->folder);
        daemon->folder[0] = '\0';
    }
    return status;
}

double daemon_figure(const char *pointer) {
    char *text;
    if (nnapid_status(&text)) errx(1, "%s", nnapid_last_error());
    json_object *status = json_tokener_parse(text), *figure;
    if (json_pointer_get(status, pointer, &figure)) errx(1, "no %s in %s", pointer, text);
    double value = json_object_get_double(figure);
    json_object_put(status);
    free(text);
    return value;
}

void daemon_await_figure(const char *pointer, double value) {
    for (int polls = 0; daemon_figure(pointer) != value; polls++) {
        if (polls == MOST_POLLS)
            errx(1, "%s stays %g, not %g", pointer, daemon_figure(pointer), value);
        usleep(POLL_MICROSECONDS);
    }
}
