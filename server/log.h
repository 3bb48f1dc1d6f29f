/* One-line logs on standard error. Any thread may log, and none ever blocks on it. */
#pragma once

typedef enum log_level { LEVEL_ERROR, LEVEL_WARNING, LEVEL_INFO, LEVEL_DEBUG } log_level;

/* Ends with NULL. */
extern const char *const log_level_words[];

/* Call it before any thread starts. */
void log_configure(log_level most_verbose);
void log_line(log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));
