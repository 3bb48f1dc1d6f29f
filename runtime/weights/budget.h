/* Keeps resident weights within the memory budget, by evicting idle ones and streaming those that
 * do not fit. A dropped page comes back when it is read, so no race here can change a result.
 *
 * Any thread may call it. */
#pragma once

#include <sys/queue.h>

#include "runtime/weights/image.h"

/* The part of an image that one packing takes. */
typedef struct nn_extent {
    nn_image *image;
    const unsigned char *bytes;
    size_t size;
    /* The rest is the budget's own. */
    enum { NN_EXTENT_ABSENT, NN_EXTENT_VISITING, NN_EXTENT_RESIDENT } state;
    size_t users;
    TAILQ_ENTRY(nn_extent) idle_link;
} nn_extent;

typedef struct nn_budget {
    size_t limit;          /* 0 for none. */
    const char *directory; /* For scratch files; may be NULL. */
    atomic_size_t resident_bytes;
    size_t used_bytes;
    TAILQ_HEAD(, nn_extent) idle; /* Resident but unused, the least recently used first. */
} nn_budget;

void nn_budget_init(nn_budget *budget, size_t limit, const char *directory);
/* One that lies in a file starts out absent. */
void nn_budget_add(nn_budget *budget, nn_extent *extent);
void nn_budget_remove(nn_budget *budget, nn_extent *extent);
/* Evicts idle extents until the budget holds, if it can. */
void nn_budget_enforce(nn_budget *budget);

/* A list may name an extent more than once. */
typedef struct nn_extents {
    nn_extent *const *items;
    size_t count;
} nn_extents;

/* Brings them all in to stay, unless they do not fit beside those in use. */
bool nn_budget_begin(nn_budget *budget, nn_extents extents);
/* Brings them in for one step whether they fit or not, and starts reading those that come next. */
void nn_budget_begin_visit(nn_budget *budget, nn_extents extents, nn_extents next);
/* Ends either kind of use. */
void nn_budget_end(nn_budget *budget, nn_extents extents);
