/* A private daemon for a test or a benchmark. A failure ends the program. */
#pragma once

#include <sys/types.h>

typedef struct daemon_process {
    pid_t pid;
    char folder[32];
    char address[96];
} daemon_process;

/* Starts $NNAPID_BUILD/bin/nnapid on a Unix socket and points NNAPID_ADDRESS at it. `flags` ends
 * with NULL. A daemon that was started before and killed gets its old socket again. */
void daemon_start(daemon_process *daemon, const char *const *flags);
/* Returns its wait status. Any signal but SIGKILL also removes its folder. */
int daemon_stop(daemon_process *daemon, int signal_number);

/* A number in the daemon's status, by JSON pointer, such as "/queue/running". */
double daemon_figure(const char *pointer);
void daemon_await_figure(const char *pointer, double value);
