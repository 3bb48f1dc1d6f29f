#include "server/log.h"

#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

const char *const log_level_words[] = {"error", "warning", "info", "debug", NULL};

static log_level threshold = LEVEL_INFO;
static bool to_journal;
static atomic_uint dropped_lines;

void log_configure(log_level most_verbose) {
    threshold = most_verbose;
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat facts;
    if (!stream || fstat(STDERR_FILENO, &facts) != 0) return;
    char *rest;
    to_journal = strtoull(stream, &rest, 10) == facts.st_dev && *rest == ':' &&
                 strtoull(rest + 1, NULL, 10) == facts.st_ino;
}

/* The journal keeps time and level itself. */
static int write_prefix(char *line, size_t size, log_level level) {
    static const int priorities[] = {LOG_ERR, LOG_WARNING, LOG_INFO, LOG_DEBUG};
    if (to_journal) return snprintf(line, size, "<%d>", priorities[level]);
    struct timespec now;
    struct tm calendar;
    char date[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date, sizeof date, "%FT%T", gmtime_r(&now.tv_sec, &calendar));
    return snprintf(line, size, "%s.%03ldZ %s: ", date, now.tv_nsec / 1000000,
                    log_level_words[level]);
}

void log_line(log_level level, const char *format, ...) {
    if (level > threshold) return;
    char line[1024];
    size_t length = (size_t)write_prefix(line, sizeof line, level);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    /* A client's text must not forge a line or steer a terminal. */
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ' || line[length] == 0x7F) line[length] = '?';
    line[length++] = '\n';

    /* Losing a line is better than letting a full pipe stop the daemon. */
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    if (poll(&output, 1, 0) != 1) {
        dropped_lines++;
        return;
    }
    char notice[128] = "";
    unsigned dropped = atomic_exchange(&dropped_lines, 0);
    if (dropped) {
        size_t used = (size_t)write_prefix(notice, sizeof notice, LEVEL_WARNING);
        snprintf(notice + used, sizeof notice - used, "dropped %u lines that nobody read\n",
                 dropped);
    }
    (void)!writev(STDERR_FILENO, (struct iovec[]){{notice, strlen(notice)}, {line, length}}, 2);
}
