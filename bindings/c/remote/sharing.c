#include "bindings/c/remote/sharing.h"

#include <stdlib.h>
#include <unistd.h>

#include "bindings/c/region.h"

/* A region has one for each link that it has met. */
typedef struct share {
    nn_keeper keeper;
    nn_link *link;
    uint32_t handle;
    _Atomic(nn_keeper *) next;
} share;

static void destroy_share(nn_keeper *keeper) {
    share *self = (share *)keeper;
    nn_keeper_release(self->next);
    nn_link_release_object(self->link, self->handle);
    nn_link_release(self->link);
    free(self);
}

static share *create_share(nn_link *link, const nn_region *region) {
    share *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (share){.keeper = {1, destroy_share}, .link = nn_link_retain(link)};
    nn_exchange exchange = {NN_MEMORY_CREATE, nn_params_with("size", region->size),
                            .descriptor = &region->sealed_descriptor};
    nn_json_put_number(exchange.params, "offset", region->descriptor_offset);
    nn_json_put_flag(exchange.params, "writable", region->writable);
    nn_error refusal; /* Past the daemon's limits, copying still works. */
    nn_link_create_object(link, &exchange, &self->handle, &refusal);
    return self;
}

uint32_t nn_share_region(nn_link *link, nn_region *region) {
    if (!link->shared_memory || region->sealed_descriptor < 0) return 0;
    for (_Atomic(nn_keeper *) *slot = &region->attachment;;) {
        nn_keeper *found = *slot;
        if (!found) {
            share *made = create_share(link, region);
            if (!made) return 0;
            if (atomic_compare_exchange_strong(slot, &found, &made->keeper)) return made->handle;
            nn_keeper_release(&made->keeper);
        }
        if (((share *)found)->link == link) return ((share *)found)->handle;
        slot = &((share *)found)->next;
    }
}

nn_block *nn_block_create(nn_link *link, size_t size) {
    nn_block *block = link->shared_memory ? calloc(1, sizeof *block) : NULL;
    nn_error ignored;
    size_t page = (size_t)getpagesize();
    if (block && size <= SIZE_MAX / 2 &&
        nn_region_allocate((size / page + 1) * page, &block->region, &ignored) == 0)
        block->handle = nn_share_region(link, block->region);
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

nn_block *nn_pool_take(nn_block_pool *pool, nn_link *link, size_t size) {
    pthread_mutex_lock(&pool->lock);
    nn_block *block = pool->free;
    if (block) pool->free = block->next;
    pthread_mutex_unlock(&pool->lock);
    if (block && block->region->size >= size) return block;
    /* Inputs that have grown once may keep growing. */
    if (block && size < 2 * block->region->size) size += size / 2;
    nn_block_destroy(block);
    return nn_block_create(link, size);
}

void nn_pool_give_back(nn_block_pool *pool, nn_block *block) {
    pthread_mutex_lock(&pool->lock);
    block->next = pool->free;
    pool->free = block;
    pthread_mutex_unlock(&pool->lock);
}

void nn_pool_clear(nn_block_pool *pool) {
    for (nn_block *block; (block = pool->free); nn_block_destroy(block)) pool->free = block->next;
}
