#include "runtime/weights/budget.h"

#include <pthread.h>

#include "runtime/model/control.h"

#define RETRY_AFTER_FULL_DISK_NS UINT64_C(10000000000)

/* It is never held across work that grows with the weights' size. */
static pthread_mutex_t budget_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock(void) {
    pthread_mutex_lock(&budget_lock);
}

static void unlock(void) {
    pthread_mutex_unlock(&budget_lock);
}

__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(lock, unlock, unlock);
}

void nn_budget_init(nn_budget *budget, size_t limit, const char *directory) {
    *budget = (nn_budget){.limit = limit, .directory = directory};
    TAILQ_INIT(&budget->idle);
}

void nn_budget_add(nn_budget *budget, nn_extent *extent) {
    if (extent->image->in_file) return;
    lock();
    extent->state = NN_EXTENT_RESIDENT;
    budget->resident_bytes += extent->size;
    TAILQ_INSERT_TAIL(&budget->idle, extent, idle_link);
    unlock();
}

/* With the lock, for an idle extent. */
static void make_absent(nn_budget *budget, nn_extent *extent) {
    TAILQ_REMOVE(&budget->idle, extent, idle_link);
    extent->state = NN_EXTENT_ABSENT;
    budget->resident_bytes -= extent->size;
}

void nn_budget_remove(nn_budget *budget, nn_extent *extent) {
    lock();
    if (extent->state == NN_EXTENT_RESIDENT) make_absent(budget, extent);
    unlock();
}

static nn_extent *choose_victim(const nn_budget *budget) {
    uint64_t now_ns = nn_now_ns();
    nn_extent *extent;
    TAILQ_FOREACH(extent, &budget->idle, idle_link) {
        if (extent->image->in_file || extent->image->stays_until_ns <= now_ns) break;
    }
    return extent;
}

/* With the lock, which it lets go of meanwhile. An extent that is not yet in a file is only moved
 * there, with its whole image, and may well be chosen again. */
static void evict(nn_budget *budget, nn_extent *extent) {
    nn_image *image = nn_image_retain(extent->image);
    const unsigned char *bytes = extent->bytes;
    size_t size = extent->size;
    bool leaves = image->in_file;
    if (leaves)
        make_absent(budget, extent);
    else
        image->stays_until_ns = UINT64_MAX;
    unlock();
    if (leaves) {
        nn_pages_evict(bytes, size);
        nn_image_drop(image, bytes, size);
    } else if (nn_pages_move_to_file(image->bytes, image->size, budget->directory)) {
        image->in_file = true;
    } else {
        image->stays_until_ns = nn_deadline_after(RETRY_AFTER_FULL_DISK_NS);
    }
    nn_image_release(image);
    lock();
}

/* With the lock. */
static void make_room(nn_budget *budget) {
    for (nn_extent *victim;
         budget->resident_bytes > budget->limit && (victim = choose_victim(budget));)
        evict(budget, victim);
}

void nn_budget_enforce(nn_budget *budget) {
    if (!budget->limit) return;
    lock();
    make_room(budget);
    unlock();
}

/* With the lock. It counts the extents as used, but leaves them where they are. */
static void count_users(nn_budget *budget, nn_extents extents) {
    for (size_t i = 0; i < extents.count; i++)
        if (!extents.items[i]->users++) budget->used_bytes += extents.items[i]->size;
}

static void uncount_user(nn_budget *budget, nn_extent *extent) {
    if (!--extent->users) budget->used_bytes -= extent->size;
}

/* With the lock, which it lets go of. */
static void bring_in(nn_budget *budget, nn_extents extents, bool to_stay) {
    bool were_present = true;
    for (size_t i = 0; i < extents.count; i++) {
        nn_extent *extent = extents.items[i];
        if (extent->state == NN_EXTENT_ABSENT) {
            were_present = false;
            budget->resident_bytes += extent->size;
            extent->state = NN_EXTENT_VISITING;
        } else if (extent->state == NN_EXTENT_RESIDENT && !extent->users) {
            TAILQ_REMOVE(&budget->idle, extent, idle_link);
        }
        if (to_stay) extent->state = NN_EXTENT_RESIDENT;
        count_users(budget, (nn_extents){&extent, 1});
    }
    make_room(budget);
    unlock();
    for (size_t i = 0; i < extents.count && !were_present; i++)
        nn_pages_load(extents.items[i]->bytes, extents.items[i]->size);
}

bool nn_budget_begin(nn_budget *budget, nn_extents extents) {
    if (!budget->limit) return true;
    lock();
    count_users(budget, extents);
    bool fit = budget->used_bytes <= budget->limit;
    for (size_t i = 0; i < extents.count; i++) uncount_user(budget, extents.items[i]);
    if (fit)
        bring_in(budget, extents, true);
    else
        unlock();
    return fit;
}

void nn_budget_begin_visit(nn_budget *budget, nn_extents extents, nn_extents next) {
    lock();
    bring_in(budget, extents, false);
    for (size_t i = 0; i < next.count; i++)
        if (next.items[i]->image->in_file)
            nn_pages_prefetch(next.items[i]->bytes, next.items[i]->size);
}

void nn_budget_end(nn_budget *budget, nn_extents extents) {
    if (!budget->limit) return;
    lock();
    for (size_t i = 0; i < extents.count; i++) {
        nn_extent *extent = extents.items[i];
        uncount_user(budget, extent);
        if (extent->users) continue;
        TAILQ_INSERT_TAIL(&budget->idle, extent, idle_link);
        if (extent->state == NN_EXTENT_RESIDENT) continue;
        make_absent(budget, extent);
        unlock();
        nn_image_drop(extent->image, extent->bytes, extent->size);
        lock();
    }
    make_room(budget);
    unlock();
}
