/* A model's bytes: private copies of its file, and of the files beneath its folder that it names.
 * Each is copied once, for all entries. Any thread may use a source. */
#pragma once

#include <pthread.h>

#include "bindings/c/region.h"

/* Exporters may write a file for each tensor. */
enum { FILE_MOST_OTHERS = 4096 };

typedef struct file_source {
    nn_keeper keeper;
    nn_region *bytes;
    char *path; /* NULL if the model came as bytes. */
    pthread_mutex_t lock;
    struct file_other *others;
} file_source;

/* The caller releases the source's keeper. */
int file_source_open(const char *path, file_source **source, nn_error *error);
int file_source_copy(const void *data, size_t size, file_source **source, nn_error *error);

/* The source keeps the region. Each file has its own `number`, below FILE_MOST_OTHERS. */
int file_source_other(file_source *source, const char *location, nn_region **bytes,
                      uint32_t *number, nn_error *error);
