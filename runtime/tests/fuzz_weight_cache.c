/* Edits a valid cache entry as the input says. The store must give the right image, and report a
 * hit exactly when the file is unchanged.
 *
 * The input is a byte that picks the entry, then edits of five bytes: kind, offset (3) and value.
 */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/tests/weight_samples.h"

enum { EDIT_BYTES = 5, LARGEST_FILE = 1 << 18 };
enum { FLIP_BITS, COPY_RUN, CUT, EXTEND, EDIT_KINDS };

typedef struct subject {
    void *directory;
    nn_weight_store *store;
    sample_recipe sample;
    char path[PATH_MAX];
    unsigned char valid[LARGEST_FILE];
    size_t valid_size;
} subject;

/* 65,460 makes the preamble exactly one chunk of the reader's. */
static const size_t image_sizes[] = {0, 1, 300, 4096, 65460, 65537};
static subject subjects[NN_COUNT(image_sizes)];

static void clean_up(void) {
    for (size_t i = 0; i < NN_COUNT(subjects); i++) sample_directory_remove(&subjects[i].directory);
}

static void prepare(subject *entry, size_t image_size) {
    if (sample_directory_make(&entry->directory)) abort();
    entry->store = sample_store((nn_weight_store_options){.cache_directory = entry->directory});
    sample_make(&entry->sample, image_size, 1);
    sample_load(entry->store, &entry->sample);
    sample_directory_list(entry->directory, entry->path);
    int file = open(entry->path, O_RDONLY);
    entry->valid_size = (size_t)read(file, entry->valid, LARGEST_FILE);
    close(file);
}

static void edit(unsigned char *bytes, size_t *size, const uint8_t *step) {
    size_t offset = *size ? (step[1] | step[2] << 8 | step[3] << 16) % *size : 0, value = step[4];
    switch (step[0] % EDIT_KINDS) {
    case FLIP_BITS: bytes[offset] ^= value; break;
    case COPY_RUN: memmove(bytes + offset, bytes, value < *size - offset ? value : 0); break;
    case CUT: *size = offset; break;
    case EXTEND: *size += *size + value <= LARGEST_FILE ? value : 0; break;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static unsigned char bytes[LARGEST_FILE];
    if (!subjects[0].store) {
        for (size_t i = 0; i < NN_COUNT(subjects); i++) prepare(&subjects[i], image_sizes[i]);
        atexit(clean_up);
    }
    if (size == 0) return 0;
    subject *entry = &subjects[data[0] % NN_COUNT(subjects)];
    size_t length = entry->valid_size;
    memcpy(bytes, entry->valid, sizeof bytes);
    for (size_t at = 1; at + EDIT_BYTES <= size; at += EDIT_BYTES) edit(bytes, &length, data + at);

    for (char stale[PATH_MAX]; sample_directory_list(entry->directory, stale);) unlink(stale);
    int file = creat(entry->path, 0600);
    if (write(file, bytes, length) != (ssize_t)length) abort();
    close(file);
    bool unchanged = length == entry->valid_size && memcmp(bytes, entry->valid, length) == 0;
    if ((sample_load(entry->store, &entry->sample) == NN_WEIGHTS_CACHE_HIT) != unchanged) abort();
    return 0;
}
