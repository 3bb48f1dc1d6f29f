#include "bindings/node/addon/tensor_heap.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

/* An arena is as large as the earlier ones together, within these bounds. Only the pages that
 * tensors have touched take memory. */
enum { LEAST_ARENA = 2 << 20, MOST_ARENA = 128 << 20, ALIGNMENT = 64 };

/* An arena's pieces cover it in order, and no two free ones are neighbours. */
typedef struct piece {
    tensor_span span;
    size_t room;
    bool is_free;
    struct arena *arena;
    TAILQ_ENTRY(piece) in_arena;
    LIST_ENTRY(piece) among_free;
} piece;

typedef struct arena {
    tensor_heap *heap;
    size_t size;
    TAILQ_HEAD(piece_list, piece) pieces;
} arena;

struct tensor_heap {
    pthread_mutex_t mutex;
    size_t references; /* Its owner's, and one for each span. */
    size_t size;
    LIST_HEAD(, piece) free_pieces;
};

tensor_heap *tensor_heap_create(void) {
    tensor_heap *heap = malloc(sizeof *heap);
    if (heap) *heap = (tensor_heap){PTHREAD_MUTEX_INITIALIZER, .references = 1};
    return heap;
}

static piece *add_arena(tensor_heap *heap, size_t room) {
    size_t size = MAX(room, MIN(MAX(heap->size, LEAST_ARENA), MOST_ARENA));
    arena *added = malloc(sizeof *added);
    piece *whole = malloc(sizeof *whole);
    ANeuralNetworksMemory *memory;
    void *data;
    if (!added || !whole || nnapid_memory_allocate(size, &memory, &data)) {
        free(added);
        free(whole);
        return NULL;
    }
    *added = (arena){heap, size, TAILQ_HEAD_INITIALIZER(added->pieces)};
    *whole = (piece){{memory, data}, size, .is_free = true, .arena = added};
    TAILQ_INSERT_HEAD(&added->pieces, whole, in_arena);
    LIST_INSERT_HEAD(&heap->free_pieces, whole, among_free);
    heap->size += size;
    return whole;
}

static void free_arena(piece *whole) {
    ANeuralNetworksMemory_free(whole->span.memory);
    free(whole->arena);
    free(whole);
}

/* If there is no memory to note the rest in, the piece keeps it. */
static void cut(tensor_heap *heap, piece *found, size_t room) {
    piece *rest = found->room > room ? malloc(sizeof *rest) : NULL;
    if (!rest) return;
    *rest = *found;
    rest->span.data += room;
    rest->span.offset += room;
    rest->room -= room;
    found->room = room;
    TAILQ_INSERT_AFTER(&found->arena->pieces, found, rest, in_arena);
    LIST_INSERT_HEAD(&heap->free_pieces, rest, among_free);
}

tensor_span *tensor_heap_allocate(tensor_heap *heap, size_t size) {
    size_t room = roundup(size, ALIGNMENT);
    pthread_mutex_lock(&heap->mutex);
    piece *found = LIST_FIRST(&heap->free_pieces);
    while (found && found->room < room) found = LIST_NEXT(found, among_free);
    if (!found) found = add_arena(heap, room);
    if (found) {
        LIST_REMOVE(found, among_free);
        cut(heap, found, room);
        found->is_free = false;
        found->span.size = size;
        heap->references++;
    }
    pthread_mutex_unlock(&heap->mutex);
    return found ? &found->span : NULL;
}

void tensor_heap_release(tensor_heap *heap) {
    pthread_mutex_lock(&heap->mutex);
    bool is_last = --heap->references == 0;
    pthread_mutex_unlock(&heap->mutex);
    if (!is_last) return;
    for (piece *whole = LIST_FIRST(&heap->free_pieces), *next; whole; whole = next) {
        next = LIST_NEXT(whole, among_free);
        free_arena(whole);
    }
    free(heap);
}

static void erase(const tensor_span *span) {
    size_t page = (size_t)getpagesize();
    size_t head = MIN(roundup(span->offset, page) - span->offset, span->size);
    size_t pages = (span->size - head) / page * page;
    if (pages && madvise(span->data + head, pages, MADV_REMOVE) != 0) pages = 0;
    memset(span->data, 0, head);
    memset(span->data + head + pages, 0, span->size - head - pages);
}

static void absorb_next(piece *first) {
    piece *next = TAILQ_NEXT(first, in_arena);
    if (!next || !next->is_free) return;
    first->room += next->room;
    TAILQ_REMOVE(&first->arena->pieces, next, in_arena);
    LIST_REMOVE(next, among_free);
    free(next);
}

/* One small arena stays, so that a program that makes new tensors for each run maps nothing new. */
static bool is_spare(const tensor_heap *heap, const piece *whole) {
    return whole->room == whole->arena->size &&
           (whole->room > LEAST_ARENA || heap->size > LEAST_ARENA);
}

void tensor_span_free(tensor_span *span) {
    piece *freed = (piece *)span;
    tensor_heap *heap = freed->arena->heap;
    erase(span);
    pthread_mutex_lock(&heap->mutex);
    freed->is_free = true;
    LIST_INSERT_HEAD(&heap->free_pieces, freed, among_free);
    absorb_next(freed);
    piece *previous = TAILQ_PREV(freed, piece_list, in_arena);
    if (previous && previous->is_free) absorb_next(freed = previous);
    bool drops_arena = is_spare(heap, freed);
    if (drops_arena) {
        LIST_REMOVE(freed, among_free);
        heap->size -= freed->room;
    }
    pthread_mutex_unlock(&heap->mutex);
    if (drops_arena) free_arena(freed); /* This may wait for a daemon. */
    tensor_heap_release(heap);
}
