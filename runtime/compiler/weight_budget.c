/* Keeps resident weights within the memory budget, by evicting idle images and streaming those
 * that do not fit. A dropped page comes back when it is read, so no race here can change a result.
 */
#include "runtime/compiler/weight_pages.h"
#include "runtime/compiler/weight_store.h"

#define RETRY_AFTER_FULL_DISK_NS UINT64_C(10000000000)

static bool is_evictable(const nn_weight_image *image, uint64_t now_ns) {
    return image->resident && !image->users && image->size && image->stays_until_ns <= now_ns;
}

/* An image too large ever to fit goes first, as evicting others would not make room for it. */
static nn_weight_image *choose_victim(const nn_weight_store *store) {
    nn_weight_image *victim = NULL;
    uint64_t now_ns = nn_now_ns();
    for (nn_weight_image *image = store->images; image; image = image->next) {
        if (!is_evictable(image, now_ns)) continue;
        if (image->size > store->memory_budget) return image;
        if (!victim || image->last_use < victim->last_use) victim = image;
    }
    return victim;
}

/* Called with the lock, which it lets go of for the slow parts. */
static void evict(nn_weight_image *image) {
    nn_weight_store *store = image->store;
    image->references++;
    if (!image->in_file) {
        image->stays_until_ns = UINT64_MAX;
        nn_weights_unlock();
        bool moved = nn_pages_move_to_file(image->bytes, image->size, store->cache_directory);
        nn_weights_lock();
        image->in_file = moved;
        image->stays_until_ns = moved ? 0 : nn_deadline_after(RETRY_AFTER_FULL_DISK_NS);
    }
    bool leaves = image->in_file && !image->users;
    if (leaves) {
        image->resident = false;
        store->totals.resident_bytes -= image->size;
    }
    nn_weights_unlock();
    if (leaves) nn_pages_evict(image->bytes, image->size);
    nn_weights_release(image);
    nn_weights_lock();
}

/* Called with the lock. */
static void make_room(nn_weight_store *store, size_t wanted) {
    while (store->totals.resident_bytes + wanted > store->memory_budget) {
        nn_weight_image *victim = choose_victim(store);
        if (!victim) return;
        evict(victim);
    }
}

void nn_weights_enforce_budget(nn_weight_store *store) {
    nn_weights_lock();
    make_room(store, 0);
    nn_weights_unlock();
}

/* Called with the lock. Whether the image would fit once every idle one had left. */
static bool could_fit(const nn_weight_image *wanted) {
    const nn_weight_store *store = wanted->store;
    size_t needed = store->totals.resident_bytes + wanted->size;
    uint64_t now_ns = nn_now_ns();
    for (const nn_weight_image *image = store->images; image; image = image->next)
        if (is_evictable(image, now_ns)) needed -= image->size;
    return needed <= store->memory_budget;
}

void nn_weights_begin(nn_weight_image *image, nn_weight_use *use) {
    *use = (nn_weight_use){.image = image, .bytes = image->bytes};
    nn_weight_store *store = image->store;
    if (!store->memory_budget) return;

    nn_weights_lock();
    image->users++;
    image->last_use = ++store->use_clock;
    if (!image->resident && could_fit(image)) make_room(store, image->size);
    bool returns =
        !image->resident && store->totals.resident_bytes + image->size <= store->memory_budget;
    if (returns) {
        image->resident = true;
        store->totals.resident_bytes += image->size;
    }
    use->streamed = !image->resident;
    nn_weights_unlock();
    if (returns) nn_pages_load(image->bytes, 0, image->size);
}

/* Counts [start, end) as resident in place of the window before. */
static void move_window(nn_weight_use *use, size_t start, size_t end) {
    nn_weight_store *store = use->image->store;
    nn_weights_lock();
    store->totals.resident_bytes -= use->loaded - use->dropped;
    make_room(store, end - start);
    store->totals.resident_bytes += end - start;
    nn_weights_unlock();
    use->dropped = start;
    use->loaded = end;
}

void nn_weights_advance(nn_weight_use *use, size_t start, size_t end, size_t next_end) {
    if (!use->streamed) return;
    unsigned char *bytes = use->image->bytes;
    start = nn_page_floor(start);
    end = nn_page_ceiling(end);
    if (start < use->dropped) start = use->dropped;
    if (end < use->loaded) end = use->loaded;
    if (start != use->dropped || end != use->loaded) {
        size_t first_new = start > use->loaded ? start : use->loaded;
        /* From 0, because the kernel maps the neighbours of a page that it brings in. */
        nn_pages_drop(bytes, 0, start);
        move_window(use, start, end);
        nn_pages_load(bytes, first_new, end);
    }
    nn_pages_prefetch(bytes, end, next_end);
}

void nn_weights_end(nn_weight_use *use) {
    nn_weight_image *image = use->image;
    nn_weight_store *store = image->store;
    if (!store->memory_budget) return;
    nn_weights_lock();
    image->users--;
    store->totals.resident_bytes -= use->loaded - use->dropped;
    bool drops = !image->resident && !image->users;
    make_room(store, 0);
    nn_weights_unlock();
    if (drops) nn_pages_drop(image->bytes, 0, image->size);
}
