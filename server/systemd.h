/* The two protocols by which systemd hands a service its sockets and hears that it is ready. Both
 * do nothing for a daemon that something else started. */
#pragma once

enum { SYSTEMD_FIRST_SOCKET = 3 };

int systemd_socket_count(void);

/* A socket for systemd_notify, or -1. It is opened early because the sandbox allows no new one. */
int systemd_open_notifier(void);
void systemd_notify(int notifier, const char *state);
