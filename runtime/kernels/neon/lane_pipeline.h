/* The main loop of by_lane.h's full tiles, in an order that keeps an in-order core busy.
 *
 * A turn takes sixteen bytes of each row, in blocks that multiply two vectors of weights with every
 * row. A block loads the next one's weights, and the last loads each row as soon as it is done with
 * it. The last turn loads its own operands again, so nothing is read past their ends. */
#pragma once

// NOLINTBEGIN(misc-redundant-expression): FORMAT differs between the including files.
enum {
    VECTORS_PER_BLOCK = 2 * WEIGHT_BYTES / VECTOR_BYTES,
    /* By LLVM's table, a load on Cortex-A510 passes an FMLA but waits behind other products. */
    PAIRS_LOADS = FORMAT != NN_GEMM_F32 && FORMAT != NN_GEMM_HALF_SUMS,
};
// NOLINTEND(misc-redundant-expression)

/* A split load brings its upper half through a general register. */
typedef struct pending_load {
    ints vector;
    uint64_t upper;
} pending_load;

INLINE void load_upper(pending_load *load, const char *base, size_t offset) {
    __asm__ volatile("ldr %0, [%1, %2]" : "=r"(load->upper) : "r"(base), "ri"(offset + 8));
}

INLINE void join_halves(pending_load *load) {
    __asm__ volatile("ins %0.d[1], %1" : "+w"(load->vector) : "r"(load->upper));
}

/* The weights have room for the start of the next turn's. */
typedef struct turn {
    const char *const *rows;
    const char *panel, *next_panel;
    size_t next_offset;
    pending_load left[MOST_ROWS], weights[STEPS_PER_LOAD * MOST_VECTORS + VECTORS_PER_BLOCK + 1];
} turn;

INLINE int blocks_in_turn(gemm_tile tile) {
    return STEPS_PER_LOAD * tile.vectors / 2;
}

/* A slot is one vector of the tile in one step. */
INLINE void multiply_slot(gemm_tile tile, ints *sums, const turn *now, int slot, int row) {
    ints *sum = &sums[row * tile.vectors + slot % tile.vectors], left = now->left[row].vector;
    ints factors = now->weights[slot * WEIGHT_BYTES / VECTOR_BYTES].vector;
#define LANE(lane)                                                                                 \
    case lane:                                                                                     \
        if (slot * WEIGHT_BYTES % VECTOR_BYTES)                                                    \
            BY_LANE(UPPER_INSTRUCTION, *sum, factors, left, lane);                                 \
        else                                                                                       \
            BY_LANE(INSTRUCTION, *sum, factors, left, lane);                                       \
        break;
    // NOLINTBEGIN(bugprone-branch-clone): most kernels have one instruction for both halves.
    switch (slot / tile.vectors) {
        LANE(0)
        LANE(1)
        LANE(2)
        LANE(3)
#if STEP_BYTES == 2
        LANE(4)
        LANE(5)
        LANE(6)
        LANE(7)
#endif
    default: break;
    }
    // NOLINTEND(bugprone-branch-clone)
#undef LANE
}

/* How many vectors of weights a turn finds loaded, or if split begun. */
INLINE int weights_ahead(gemm_tile tile) {
    return tile.splits_loads ? VECTORS_PER_BLOCK + 1 : 2;
}

/* What follows a block's multiplication number `place`. The halves of a vector are joined beside
 * the load of the next, as Cortex-A53 issues those two together and neither with a multiplication.
 */
INLINE void load_weights_ahead(gemm_tile tile, turn *now, int block, int place) {
    int count = blocks_in_turn(tile) * VECTORS_PER_BLOCK;
    int index = block * VECTORS_PER_BLOCK + weights_ahead(tile) + place / 4;
    if (place / 4 >= VECTORS_PER_BLOCK) return;
    const char *base = index < count ? now->panel : now->next_panel;
    size_t offset = (size_t)(index % count) * VECTOR_BYTES;
    pending_load *load = &now->weights[index];
    if (!tile.splits_loads && !PAIRS_LOADS) {
        if (place % 4 == 0) load->vector = load_in_order(base, offset, false);
    } else if (!tile.splits_loads) {
        if (place == 1 && index % 2 == 0)
            load_two_in_order(base, index % count, &load[0].vector, &load[1].vector);
    } else if (place % 4 == 0) {
        load->vector = load_in_order(base, offset, true);
        join_halves(load - 1);
    } else if (place % 4 == 2) {
        load_upper(load, base, offset);
    }
}

/* A row's halves are joined two rows later, which for the last two is in the next turn. */
INLINE void load_rows_ahead(gemm_tile tile, turn *now, int block, int place) {
    int blocks_left = blocks_in_turn(tile) - 1 - block, row = place / 2;
    if (place % 2 == 0) return;
    if (!blocks_left)
        now->left[row].vector = load_in_order(now->rows[row], now->next_offset, tile.splits_loads);
    if (!tile.splits_loads) return;
    if (!blocks_left && row >= 2) join_halves(&now->left[row - 2]);
    if (!block && row < 2) join_halves(&now->left[tile.rows - 2 + row]);
    if (blocks_left == 1 + row % 2) load_upper(&now->left[row], now->rows[row], now->next_offset);
}

/* Leaves what the end of a turn would. */
INLINE void start_turns(gemm_tile tile, turn *now, size_t offset) {
    UNROLLED for (int i = 0; i < weights_ahead(tile); i++) now->weights[i].vector = load_in_order(
        now->panel, (size_t)i * VECTOR_BYTES, tile.splits_loads && i == VECTORS_PER_BLOCK);
    if (tile.splits_loads)
        load_upper(&now->weights[VECTORS_PER_BLOCK], now->panel, VECTORS_PER_BLOCK * VECTOR_BYTES);
    UNROLLED for (int r = 0; r < tile.rows; r++) {
        bool is_pending = tile.splits_loads && r >= tile.rows - 2;
        now->left[r].vector = load_in_order(now->rows[r], offset, is_pending);
        if (is_pending) load_upper(&now->left[r], now->rows[r], offset);
    }
}

/* Adds the turns from `offset` up to `end`, at least one, and returns the weights after theirs. */
INLINE const char *add_turns(gemm_tile tile, ints *sums, const char *const *rows, size_t offset,
                             size_t end, const char *panel) {
    int count = blocks_in_turn(tile) * VECTORS_PER_BLOCK;
    turn now;
    now.rows = rows, now.panel = panel, now.next_offset = offset;
    start_turns(tile, &now, offset);
    size_t left = (end - offset) / VECTOR_BYTES;
    do {
        size_t goes_on = opaque(--left != 0);
        now.next_offset += goes_on * VECTOR_BYTES;
        now.next_panel = now.panel + goes_on * count * VECTOR_BYTES;
        UNROLLED for (int block = 0; block < blocks_in_turn(tile); block++) {
            UNROLLED for (int place = 0; place < 2 * tile.rows; place++) {
                multiply_slot(tile, sums, &now, 2 * block + place % 2, place / 2);
                load_weights_ahead(tile, &now, block, place);
                load_rows_ahead(tile, &now, block, place);
            }
        }
        UNROLLED for (int i = 0; i < weights_ahead(tile); i++) now.weights[i].vector =
            now.weights[count + i].vector;
        if (tile.splits_loads)
            now.weights[VECTORS_PER_BLOCK].upper = now.weights[count + VECTORS_PER_BLOCK].upper;
        now.panel = now.next_panel;
    } while (left);
    return now.panel + count * VECTOR_BYTES;
}
