#include "runtime/compiler/weight_store.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "runtime/compiler/weight_cache.h"
#include "runtime/compiler/weight_pages.h"

#define DEFAULT_CACHE_LIMIT ((size_t)1 << 30)

/* Admits one new image at a time, so that equal ones made at once still end up as one. */
static pthread_mutex_t admission_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t store_lock = PTHREAD_MUTEX_INITIALIZER;

void nn_weights_lock(void) {
    pthread_mutex_lock(&store_lock);
}

void nn_weights_unlock(void) {
    pthread_mutex_unlock(&store_lock);
}

static void before_fork(void) {
    pthread_mutex_lock(&admission_lock);
    nn_weights_lock();
}

static void after_fork(void) {
    nn_weights_unlock();
    pthread_mutex_unlock(&admission_lock);
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(before_fork, after_fork, after_fork);
}

int nn_weight_store_create(const nn_weight_store_options *options, nn_weight_store **store,
                           nn_error *error) {
    char *directory = options->cache_directory ? strdup(options->cache_directory) : NULL;
    if (options->cache_directory && !directory) return nn_out_of_memory(error);
    *store = malloc(sizeof **store);
    if (!*store) {
        free(directory);
        return nn_out_of_memory(error);
    }
    **store = (nn_weight_store){
        .memory_budget = options->memory_budget,
        .cache_directory = directory,
        .cache_limit = options->cache_limit ? options->cache_limit : DEFAULT_CACHE_LIMIT,
    };
    return 0;
}

void nn_weight_store_destroy(nn_weight_store *store) {
    if (store) free(store->cache_directory);
    free(store);
}

nn_weight_store_report nn_weight_store_describe(nn_weight_store *store) {
    nn_weights_lock();
    nn_weight_store_report report = store->totals;
    nn_weights_unlock();
    return report;
}

static void free_image(nn_weight_image *image) {
    nn_pages_free(image->bytes, image->size);
    free(image);
}

/* An image that could never be resident is made in its scratch file from the start. */
static nn_weight_image *new_image(nn_weight_store *store, size_t size) {
    nn_weight_image *image = malloc(sizeof *image);
    if (!image) return NULL;
    *image = (nn_weight_image){.store = store, .size = size, .references = 1, .resident = true};
    if (store->memory_budget && size > store->memory_budget)
        image->bytes = nn_pages_in_file(size, store->cache_directory);
    image->in_file = image->bytes != NULL;
    if (!image->bytes) image->bytes = nn_pages_in_memory(size);
    if (image->bytes) return image;
    free(image);
    return NULL;
}

static int make_image(nn_weight_store *store, const nn_weight_recipe *recipe,
                      nn_weight_image **made, nn_weight_origin *origin, nn_error *error) {
    const char *directory =
        recipe->cache_directory ? recipe->cache_directory : store->cache_directory;
    nn_cache_entry entry;
    bool cached = directory && *directory && nn_cache_begin_read(directory, recipe, &entry);
    nn_weight_image *image = new_image(store, recipe->size);
    bool hit = cached && nn_cache_end_read(&entry, image ? image->bytes : NULL);
    if (!image) return nn_out_of_memory(error);
    int result = hit ? 0 : recipe->fill(recipe->context, image->bytes, error);
    if (result) {
        free_image(image);
        return result;
    }
    if (cached && !hit) nn_cache_write(&entry, image->bytes, store->cache_limit);
    nn_pages_make_read_only(image->bytes, image->size);
    *origin = hit ? NN_WEIGHTS_CACHE_HIT : cached ? NN_WEIGHTS_CACHE_MISS : NN_WEIGHTS_UNCACHED;
    *made = image;
    return 0;
}

/* Most images never meet another of their size, and are never hashed. */
static uint64_t hash_of(nn_weight_image *image) {
    if (!image->hashed) image->hash = XXH3_64bits(image->bytes, image->size);
    image->hashed = true;
    return image->hash;
}

static bool is_twin(nn_weight_image *known, nn_weight_image *image) {
    bool equal =
        hash_of(known) == hash_of(image) && memcmp(known->bytes, image->bytes, image->size) == 0;
    nn_weights_lock();
    bool was_brought_in = !known->resident && !known->users;
    nn_weights_unlock();
    if (was_brought_in) nn_pages_drop(known->bytes, 0, known->size);
    return equal;
}

/* The next image of that size, retained. With NULL for `after` it starts at the first. */
static nn_weight_image *next_of_size(nn_weight_store *store, nn_weight_image *after, size_t size) {
    nn_weights_lock();
    nn_weight_image *image = after ? after->next : store->images;
    while (image && image->size != size) image = image->next;
    if (image) image->references++;
    nn_weights_unlock();
    return image;
}

static nn_weight_image *find_twin(nn_weight_image *image) {
    nn_weight_image *known = next_of_size(image->store, NULL, image->size);
    while (known && !is_twin(known, image)) {
        nn_weight_image *next = next_of_size(image->store, known, image->size);
        nn_weights_release(known);
        known = next;
    }
    return known;
}

static void link_image(nn_weight_store *store, nn_weight_image *image) {
    image->next = store->images;
    if (image->next) image->next->previous = image;
    store->images = image;
    store->totals.images++;
    store->totals.bytes += image->size;
    store->totals.resident_bytes += image->size;
}

static void unlink_image(nn_weight_store *store, nn_weight_image *image) {
    *(image->previous ? &image->previous->next : &store->images) = image->next;
    if (image->next) image->next->previous = image->previous;
    store->totals.images--;
    store->totals.bytes -= image->size;
    if (image->resident) store->totals.resident_bytes -= image->size;
}

/* Gives the image to use: this one, or an equal one that was there first. */
static nn_weight_image *admit(nn_weight_image *image, nn_weight_origin origin) {
    nn_weight_store *store = image->store;
    pthread_mutex_lock(&admission_lock);
    nn_weight_image *twin = find_twin(image);
    nn_weights_lock();
    if (!twin) link_image(store, image);
    (twin ? twin : image)->last_use = ++store->use_clock;
    store->totals.cache_hits += origin == NN_WEIGHTS_CACHE_HIT;
    store->totals.cache_misses += origin == NN_WEIGHTS_CACHE_MISS;
    nn_weights_unlock();
    pthread_mutex_unlock(&admission_lock);
    if (!twin) return image;
    free_image(image);
    return twin;
}

int nn_weights_acquire(nn_weight_store *store, const nn_weight_recipe *recipe,
                       nn_weight_image **image, nn_weight_origin *origin, nn_error *error) {
    nn_weight_image *made = NULL;
    NN_TRY(make_image(store, recipe, &made, origin, error));
    *image = admit(made, *origin);
    if (store->memory_budget) nn_weights_enforce_budget(store);
    return 0;
}

void nn_weights_release(nn_weight_image *image) {
    if (!image) return;
    nn_weights_lock();
    bool was_last = --image->references == 0;
    if (was_last) unlink_image(image->store, image);
    nn_weights_unlock();
    if (was_last) free_image(image);
}
