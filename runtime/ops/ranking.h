/* Picks the highest-scoring of a stream of items, in a total order that no input can upset: NaN
 * ranks above every number, and indexes break ties. */
#pragma once

#include "runtime/model/call.h"

typedef struct nn_ranked {
    double score;
    uint32_t index;
    uint32_t detail; /* Decides between equal scores, before the index does. */
} nn_ranked;

typedef struct nn_ranking {
    nn_ranked *items; /* In the call's scratch memory. */
    size_t count, capacity;
    bool later_wins_ties;
} nn_ranking;

/* Makes an empty ranking that keeps the best `capacity` items. Setting `count` to 0 reuses it. */
int nn_ranking_create(const nn_call *call, size_t capacity, nn_ranking *ranking);
void nn_ranking_offer(nn_ranking *ranking, double score, uint32_t index);
void nn_ranking_offer_item(nn_ranking *ranking, nn_ranked item);
/* Whether an item that was offered is still among the best. Only before sorting. */
bool nn_ranking_kept(const nn_ranking *ranking, double score, uint32_t index);
/* Orders `items` from best to worst. No offer may follow until the ranking is emptied. */
int nn_ranking_sort(const nn_call *call, nn_ranking *ranking);

/* The item for an element of any type. NaN counts as the largest number, whichever end is wanted.
 */
nn_ranked nn_rank_element(const nn_tensor *input, size_t element, uint32_t index, bool smallest);
