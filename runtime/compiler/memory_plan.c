#include "runtime/compiler/memory_plan.h"

#include <stdlib.h>

/* Blocks are fitted around their neighbours in time, unless they have more than this many each on
 * average, which would take quadratic time. */
enum { MOST_NEIGHBOURS = 128 };

typedef struct entry {
    nn_block *block;
    struct entry **neighbours;
    size_t neighbour_count;
    size_t offset;
    double urgency;
    bool is_placed;
    struct entry *next_free;
} entry;

typedef struct planner {
    entry *entries;
    entry **order, **around;
    size_t count;
} planner;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define ENTRY(pointer) (*(const entry *const *)(pointer))

static int by_last_step(const void *a, const void *b) {
    int order = COMPARE(ENTRY(a)->block->last_step, ENTRY(b)->block->last_step);
    return order ? order : COMPARE(ENTRY(a), ENTRY(b));
}

static int by_urgency(const void *a, const void *b) {
    int order = COMPARE(ENTRY(b)->urgency, ENTRY(a)->urgency);
    return order ? order : COMPARE(ENTRY(a), ENTRY(b));
}

static int by_offset(const void *a, const void *b) {
    return COMPARE(ENTRY(a)->offset, ENTRY(b)->offset);
}

/* With `order` by last step: finds the peak of live bytes and counts overlapping pairs. */
static size_t sweep(const planner *plan, size_t *live_bytes) {
    size_t live = 0, ended = 0, pairs = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const nn_block *block = plan->entries[i].block;
        while (plan->order[ended]->block->last_step < block->first_step)
            live -= plan->order[ended++]->block->size;
        live += block->size;
        pairs += i - ended;
        if (live > *live_bytes) *live_bytes = live;
    }
    return pairs;
}

/* Counts each block's neighbours, and lists them too if they have room. */
static void visit_pairs(const planner *plan) {
    entry *end = plan->entries + plan->count;
    for (entry *a = plan->entries; a < end; a++)
        for (entry *b = a + 1; b < end && b->block->first_step <= a->block->last_step; b++) {
            if (a->neighbours)
                a->neighbours[a->neighbour_count] = b, b->neighbours[b->neighbour_count] = a;
            a->neighbour_count++, b->neighbour_count++;
        }
}

/* The lowest free offset or, with a `ceiling`, the free end of [0, ceiling) that leaves the largest
 * gap whole: chains of layers then alternate between the arena's two ends. */
static size_t find_room(const planner *plan, const entry *item, size_t ceiling) {
    size_t count = 0, size = item->block->size, lowest = SIZE_MAX, top = 0;
    for (size_t i = 0; i < item->neighbour_count; i++)
        if (item->neighbours[i]->is_placed) plan->around[count++] = item->neighbours[i];
    qsort(plan->around, count, sizeof(entry *), by_offset);
    for (size_t i = 0; i < count; i++) {
        const entry *other = plan->around[i];
        if (lowest == SIZE_MAX && top + size <= other->offset) lowest = top;
        if (other->offset + other->block->size > top) top = other->offset + other->block->size;
    }
    if (lowest == 0 || top == 0) return 0;
    if (top + size <= ceiling) return ceiling - size;
    return lowest == SIZE_MAX ? top : lowest;
}

static size_t fit_in_order(const planner *plan, size_t ceiling) {
    size_t total = 0;
    for (size_t i = 0; i < plan->count; i++) plan->entries[i].is_placed = false;
    qsort(plan->order, plan->count, sizeof(entry *), by_urgency);
    for (size_t i = 0; i < plan->count; i++) {
        entry *item = plan->order[i];
        item->offset = find_room(plan, item, ceiling);
        item->is_placed = true;
        if (item->offset + item->block->size > total) total = item->offset + item->block->size;
    }
    return total;
}

/* No one greedy order is best for all graphs, so a few are tried until one meets the bound. */
static void fit_around_neighbours(const planner *plan, nn_arena_size *size) {
    enum { LARGEST, EARLIEST, LATEST, WIDEST, LONGEST, ORDERS };
    size->bytes = SIZE_MAX;
    for (int attempt = 0; attempt < 2 * ORDERS && size->bytes > size->live_bytes; attempt++) {
        for (size_t i = 0; i < plan->count; i++) {
            const nn_block *block = plan->entries[i].block;
            double bytes = (double)block->size, steps = block->last_step - block->first_step + 1.0;
            double urgencies[ORDERS] = {bytes, -(double)block->first_step, block->last_step,
                                        bytes * steps, steps};
            plan->entries[i].urgency = urgencies[attempt / 2];
        }
        size_t total = fit_in_order(plan, attempt % 2 ? size->live_bytes : 0);
        if (total >= size->bytes) continue;
        size->bytes = total;
        for (size_t i = 0; i < plan->count; i++)
            plan->entries[i].block->offset = plan->entries[i].offset;
    }
}

/* Sizes within a sixteenth of each other share a class. */
enum { CLASS_BITS = 4, CLASSES = 64 << CLASS_BITS };

static size_t size_class(size_t size, size_t *rounded) {
    int shift = 63 - __builtin_clzl(size | (NN_ALIGNMENT << CLASS_BITS)) - CLASS_BITS;
    *rounded = nn_round_up(size, (size_t)1 << shift);
    return ((size_t)shift << CLASS_BITS) + (*rounded >> shift);
}

/* With `order` by last step: each block takes the place of a dead one of its class. */
static size_t reuse_by_size(const planner *plan) {
    entry *free_lists[CLASSES] = {0};
    size_t total = 0, ended = 0, rounded;
    for (size_t i = 0; i < plan->count; i++) {
        nn_block *block = plan->entries[i].block;
        for (; plan->order[ended]->block->last_step < block->first_step; ended++) {
            entry **list = &free_lists[size_class(plan->order[ended]->block->size, &rounded)];
            plan->order[ended]->next_free = *list;
            *list = plan->order[ended];
        }
        entry **list = &free_lists[size_class(block->size, &rounded)];
        block->offset = *list ? (*list)->block->offset : total;
        if (*list)
            *list = (*list)->next_free;
        else
            total += rounded;
    }
    return total;
}

int nn_plan_memory(nn_block *blocks, size_t count, nn_scratch_pool *memory, nn_arena_size *size,
                   nn_error *error) {
    planner plan = {nn_scratch_take(memory, count, sizeof(entry), error),
                    nn_scratch_take(memory, count, sizeof(entry *), error),
                    nn_scratch_take(memory, count, sizeof(entry *), error), count};
    if (!plan.entries || !plan.order || !plan.around) return error->code;
    for (size_t i = 0; i < count; i++) {
        plan.entries[i].block = &blocks[i];
        plan.order[i] = &plan.entries[i];
    }
    qsort(plan.order, count, sizeof(entry *), by_last_step);
    *size = (nn_arena_size){0};
    size_t pairs = sweep(&plan, &size->live_bytes);
    if (2 * pairs > MOST_NEIGHBOURS * count) {
        size->bytes = reuse_by_size(&plan);
        return 0;
    }
    entry **lists = nn_scratch_take(memory, 2 * pairs, sizeof(entry *), error);
    if (!lists) return error->code;
    visit_pairs(&plan);
    for (size_t i = 0; i < count; i++) {
        plan.entries[i].neighbours = lists;
        lists += plan.entries[i].neighbour_count;
        plan.entries[i].neighbour_count = 0;
    }
    visit_pairs(&plan);
    fit_around_neighbours(&plan, size);
    return 0;
}
