/* A heap with the worst kept item at its root. */
#include "runtime/ops/ranking.h"

#include <math.h>

#include "runtime/ops/elements.h"
#include "runtime/ops/integers.h"
#include "runtime/ops/pace.h"

static bool is_worse(const nn_ranking *ranking, nn_ranked a, nn_ranked b) {
    if (a.score < b.score) return true;
    if (a.score > b.score) return false;
    if (!isnan(a.score) != !isnan(b.score)) return isnan(b.score);
    if (a.detail != b.detail) return a.detail < b.detail;
    return ranking->later_wins_ties ? a.index < b.index : a.index > b.index;
}

static void replace_root(nn_ranking *ranking, size_t count, nn_ranked item) {
    nn_ranked *items = ranking->items;
    size_t hole = 0;
    for (size_t child = 1; child < count; child = 2 * hole + 1) {
        if (child + 1 < count && is_worse(ranking, items[child + 1], items[child])) child++;
        if (!is_worse(ranking, items[child], item)) break;
        items[hole] = items[child];
        hole = child;
    }
    items[hole] = item;
}

int nn_ranking_create(const nn_call *call, size_t capacity, nn_ranking *ranking) {
    *ranking = (nn_ranking){nn_scratch(call, capacity, sizeof(nn_ranked)), .capacity = capacity};
    return ranking->items ? 0 : call->error->code;
}

void nn_ranking_offer(nn_ranking *ranking, double score, uint32_t index) {
    nn_ranking_offer_item(ranking, (nn_ranked){.score = score, .index = index});
}

void nn_ranking_offer_item(nn_ranking *ranking, nn_ranked item) {
    nn_ranked *items = ranking->items;
    if (ranking->count == ranking->capacity) {
        if (ranking->count > 0 && is_worse(ranking, items[0], item))
            replace_root(ranking, ranking->count, item);
        return;
    }
    size_t hole = ranking->count++;
    for (; hole > 0 && is_worse(ranking, item, items[(hole - 1) / 2]); hole = (hole - 1) / 2)
        items[hole] = items[(hole - 1) / 2];
    items[hole] = item;
}

bool nn_ranking_kept(const nn_ranking *ranking, double score, uint32_t index) {
    return ranking->count > 0 && !is_worse(ranking, (nn_ranked){score, index}, ranking->items[0]);
}

int nn_ranking_sort(const nn_call *call, nn_ranking *ranking) {
    size_t unpolled = 0;
    for (size_t left = ranking->count; left-- > 1;) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        nn_ranked worst = ranking->items[0];
        replace_root(ranking, left, ranking->items[left]);
        ranking->items[left] = worst;
    }
    return 0;
}

nn_ranked nn_rank_element(const nn_tensor *input, size_t element, uint32_t index, bool smallest) {
    if (nn_type(input->type)->is_float) {
        double value = nn_load_raw(input, element);
        if (!smallest) return (nn_ranked){value, index};
        return (nn_ranked){isnan(value) ? -INFINITY : -value, index, !isnan(value)};
    }
    nn_integer value = nn_load_integer(input, element);
    if (smallest) value = -value;
    return (nn_ranked){(double)(int64_t)(value >> 32), index, (uint32_t)value};
}
