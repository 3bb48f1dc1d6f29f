#include "bindings/c/remote/sharing.h"

#include <stdlib.h>
#include <unistd.h>

#include "bindings/c/region.h"

/* A region has one for each living link that it has met. */
typedef struct share {
    nn_keeper keeper;
    nn_link *link;
    uint32_t handle;
    struct share *next;
} share;

static pthread_mutex_t shares_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_shares(void) {
    pthread_mutex_lock(&shares_lock);
}

static void unlock_shares(void) {
    pthread_mutex_unlock(&shares_lock);
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(lock_shares, unlock_shares, unlock_shares);
}

static void destroy_share(nn_keeper *keeper) {
    share *self = (share *)keeper;
    nn_keeper_release((nn_keeper *)self->next);
    nn_link_release_object(self->link, self->handle);
    nn_link_release(self->link);
    free(self);
}

/* NULL if it is worth asking again. */
static share *create_share(nn_link *link, const nn_region *region, const nn_control *control) {
    share *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (share){.keeper = {1, destroy_share}, .link = nn_link_retain(link)};
    nn_exchange exchange = {NN_MEMORY_CREATE, nn_params_with("size", region->size),
                            .descriptor = &region->sealed_descriptor, .control = control};
    nn_json_put_number(exchange.params, "offset", region->descriptor_offset);
    nn_json_put_flag(exchange.params, "writable", region->writable);
    nn_error refusal; /* Past the daemon's limits, copying still works. */
    if (!nn_link_create_object(link, &exchange, &self->handle, &refusal) ||
        !nn_control_stopped(control))
        return self;
    nn_keeper_release(&self->keeper);
    return NULL;
}

/* With the lock held. */
static bool find_share(const nn_region *region, const nn_link *link, uint32_t *handle) {
    const share *each = (share *)region->attachment;
    while (each && each->link != link) each = each->next;
    if (each) *handle = each->handle;
    return each;
}

/* Takes over `made`, and drops the shares of dead links. Another thread may have come first. */
static uint32_t add_share(nn_region *region, share *made) {
    uint32_t handle = made->handle;
    share *kept = NULL, *dropped = NULL;
    lock_shares();
    *(find_share(region, made->link, &handle) ? &dropped : &kept) = made;
    for (share *each = (share *)region->attachment, *next; each; each = next) {
        share **list = each->link->channel.dead ? &dropped : &kept;
        next = each->next;
        each->next = *list;
        *list = each;
    }
    region->attachment = (nn_keeper *)kept;
    unlock_shares();
    nn_keeper_release((nn_keeper *)dropped);
    return handle;
}

uint32_t nn_share_region(nn_link *link, nn_region *region, const nn_control *control) {
    if (!link->shared_memory || region->sealed_descriptor < 0) return 0;
    uint32_t handle = 0;
    lock_shares();
    bool known = find_share(region, link, &handle);
    unlock_shares();
    share *made = known ? NULL : create_share(link, region, control);
    return made ? add_share(region, made) : handle;
}

nn_block *nn_block_create(nn_link *link, size_t size, const nn_control *control) {
    nn_block *block = link->shared_memory ? calloc(1, sizeof *block) : NULL;
    nn_error ignored;
    size_t page = (size_t)getpagesize();
    if (block && size <= SIZE_MAX / 2 &&
        nn_region_allocate((size / page + 1) * page, &block->region, &ignored) == 0)
        block->handle = nn_share_region(link, block->region, control);
    if (!block || !block->handle) {
        nn_block_destroy(block);
        return NULL;
    }
    /* No other link will need it, and a program may have thousands of compilations. */
    close(block->region->sealed_descriptor);
    block->region->sealed_descriptor = -1;
    return block;
}

void nn_block_destroy(nn_block *block) {
    if (block) nn_keeper_release((nn_keeper *)block->region);
    free(block);
}

nn_block *nn_pool_take(nn_block_pool *pool, nn_link *link, size_t size, const nn_control *control) {
    pthread_mutex_lock(&pool->lock);
    nn_block *block = pool->free;
    if (block) pool->free = block->next;
    pthread_mutex_unlock(&pool->lock);
    /* What a long prompt needed must not stay, here and in the daemon, for the short runs after it.
     */
    enum { ALWAYS_KEPT = 4 << 20, MOST_EXCESS = 16 };
    size_t room = block ? block->region->size : 0;
    if (block && room >= size && (room <= ALWAYS_KEPT || room / MOST_EXCESS <= size)) return block;
    /* Inputs that have grown once may keep growing. */
    if (room < size && size < 2 * room) size += size / 2;
    nn_block_destroy(block);
    return nn_block_create(link, size, control);
}

void nn_pool_give_back(nn_block_pool *pool, nn_block *block) {
    if (block->region->forsaken) {
        nn_block_destroy(block);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    block->next = pool->free;
    pool->free = block;
    pthread_mutex_unlock(&pool->lock);
}

void nn_pool_clear(nn_block_pool *pool) {
    for (nn_block *block; (block = pool->free); nn_block_destroy(block)) pool->free = block->next;
}
