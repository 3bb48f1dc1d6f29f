#include "runtime/model/scratch.h"

#include <stdlib.h>
#include <string.h>

/* clang has this header only with its sanitizers installed. */
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#endif

enum { SMALLEST_BLOCK = 4 << 10, LARGEST_SHARED_BLOCK = 16 << 20, SMALL_ALIGNMENT = 16 };

typedef struct nn_scratch_block {
    struct nn_scratch_block *next;
    size_t size;
    _Alignas(NN_ALIGNMENT) unsigned char bytes[];
} block;

static void free_blocks(nn_scratch_pool *pool, block *first) {
    while (first) {
        block *next = first->next;
        nn_allowance_return(pool->allowance, first->size);
        free(first);
        first = next;
    }
}

/* Moves to the next block, replacing the rest of the list if that one is too small. */
static int advance(nn_scratch_pool *pool, size_t size, nn_error *error) {
    block **link = pool->current ? &pool->current->next : &pool->first;
    if (!*link || (*link)->size < size) {
        free_blocks(pool, *link);
        *link = NULL;
        /* Blocks grow, so that a large pool is made of few. */
        size_t least = pool->current ? pool->current->size / NN_ALIGNMENT * 3 / 2 * NN_ALIGNMENT
                                     : SMALLEST_BLOCK;
        if (least > LARGEST_SHARED_BLOCK) least = LARGEST_SHARED_BLOCK;
        if (size < least) size = least;
        NN_TRY(nn_allowance_take(pool->allowance, size, error));
        *link = aligned_alloc(NN_ALIGNMENT, sizeof(block) + size);
        if (!*link) {
            nn_allowance_return(pool->allowance, size);
            return nn_out_of_memory(error);
        }
        **link = (block){.size = size};
    }
    pool->current = *link;
    pool->used = 0;
    ASAN_POISON_MEMORY_REGION(pool->current->bytes, pool->current->size);
    return 0;
}

void *nn_scratch_take(nn_scratch_pool *pool, size_t count, size_t element_size, nn_error *error) {
    size_t bytes;
    if (__builtin_mul_overflow(count, element_size, &bytes) || bytes > 8 * NN_MAX_TENSOR_BYTES) {
        nn_fail(error, ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT,
                "%zu elements of working memory are past the limit of 16 GiB", count);
        return NULL;
    }
    size_t size = nn_round_up(bytes ? bytes : 1, SMALL_ALIGNMENT);
    if (size >= NN_ALIGNED_FROM) pool->used = nn_round_up(pool->used, NN_ALIGNMENT);
    if ((!pool->current || pool->current->size - pool->used < size) &&
        advance(pool, nn_round_up(size, NN_ALIGNMENT), error))
        return NULL;
    void *piece = pool->current->bytes + pool->used;
    pool->used += size;
    ASAN_UNPOISON_MEMORY_REGION(piece, bytes);
    return memset(piece, 0, bytes);
}

void nn_scratch_reset(nn_scratch_pool *pool) {
    pool->current = NULL;
}

void nn_scratch_free(nn_scratch_pool *pool) {
    free_blocks(pool, pool->first);
    pool->first = pool->current = NULL;
}
