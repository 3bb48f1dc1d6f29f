#include "runtime/tests/weight_samples.h"

#include <dirent.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { STEP_BYTES = 50000 };

static int fill(void *context, void *image, nn_error *error) {
    sample_recipe *sample = context;
    unsigned char *bytes = image;
    sample->fills++;
    for (size_t i = 0; i < sample->recipe.size; i++) {
        if (bytes[i]) return nn_fail(error, ANEURALNETWORKS_OP_FAILED, "byte %zu is not zero", i);
        bytes[i] = ~sample->values[i];
    }
    return 0;
}

void sample_make(sample_recipe *sample, size_t size, unsigned seed) {
    unsigned char *values = malloc(size + 1);
    for (size_t i = 0; i < size; i++) values[i] = (seed = seed * 1664525 + 1013904223) >> 20;
    *sample = (sample_recipe){.recipe = {size, sample->sources, 2, fill, sample},
                              .sources = {{"flip", 4}, {values, size}},
                              .values = values};
}

void sample_free(sample_recipe *sample) {
    free(sample->values);
}

bool sample_matches(const sample_recipe *sample, const unsigned char *image, size_t start,
                    size_t end) {
    for (size_t i = start; i < end; i++)
        if ((image[i] ^ sample->values[i]) != 0xFF) return false;
    return true;
}

static void require(int result, const nn_error *error) {
    if (result == 0) return;
    fprintf(stderr, "%s\n", error->message);
    abort();
}

nn_weight_store *sample_store(nn_weight_store_options options) {
    nn_weight_store *store;
    nn_error error;
    require(nn_weight_store_create(&options, &store, &error), &error);
    return store;
}

nn_weight_image *sample_acquire(nn_weight_store *store, sample_recipe *sample,
                                nn_weight_origin *origin) {
    nn_weight_image *image;
    nn_weight_origin unused;
    nn_error error;
    require(nn_weights_acquire(store, &sample->recipe, &image, origin ? origin : &unused, &error),
            &error);
    return image;
}

bool sample_run(nn_weight_image *image, const sample_recipe *sample) {
    nn_weight_use use;
    nn_weights_begin(image, &use);
    bool right = true;
    for (size_t start = 0, size = sample->recipe.size; start < size; start += STEP_BYTES) {
        size_t end = size - start < STEP_BYTES ? size : start + STEP_BYTES;
        size_t next_end = size - end < STEP_BYTES ? size : end + STEP_BYTES;
        if (use.streamed) nn_weights_advance(&use, start, end, next_end);
        right &= sample_matches(sample, use.bytes, start, end);
    }
    nn_weights_end(&use);
    return right;
}

nn_weight_origin sample_load(nn_weight_store *store, sample_recipe *sample) {
    nn_weight_origin origin;
    nn_weight_image *image = sample_acquire(store, sample, &origin);
    require(!sample_run(image, sample), &(nn_error){.message = "the image is wrong"});
    nn_weights_release(image);
    return origin;
}

int sample_directory_make(void **state) {
    *state = strdup("/tmp/nnapid test é-XXXXXX");
    return !mkdtemp(*state);
}

static int remove_file(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

int sample_directory_remove(void **state) {
    int result = nftw(*state, remove_file, 4, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

static int is_visible(const struct dirent *file) {
    return file->d_name[0] != '.';
}

size_t sample_directory_list(const char *directory, char first[PATH_MAX]) {
    struct dirent **files;
    int count = scandir(directory, &files, is_visible, alphasort);
    if (count < 0) abort();
    if (first && count) snprintf(first, PATH_MAX, "%s/%s", directory, files[0]->d_name);
    for (int i = 0; i < count; i++) free(files[i]);
    free(files);
    return (size_t)count;
}
