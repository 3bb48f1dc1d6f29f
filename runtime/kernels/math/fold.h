/* Kernels that fold many elements into one: pools, reductions and ARGMAX. */
#pragma once

#include "runtime/kernels/math/block.h"

/* Sums are made in runs of this many terms. That keeps long FP32 sums accurate and the runs of
 * quantized sums exact, and lets the CPU overlap one run with the next. */
enum { RUN_TERMS = 64 };

INLINE float fold_identity(nn_fold fold) {
    if (fold == NN_FOLD_MAXIMUM) return -INFINITY;
    return fold == NN_FOLD_MINIMUM ? INFINITY : fold == NN_FOLD_PRODUCT ? 1 : 0;
}

INLINE block fold_in(nn_fold fold, block total, block terms) {
    EACH_PART(i) {
        floats before = total.part[i], term = terms.part[i];
        switch (fold) {
        case NN_FOLD_SUM: total.part[i] = before + term; break;
        case NN_FOLD_MAXIMUM: total.part[i] = larger(before, term); break;
        case NN_FOLD_MINIMUM: total.part[i] = smaller(before, term); break;
        case NN_FOLD_PRODUCT: total.part[i] = before * term; break;
        case NN_FOLD_ROOT_OF_SQUARES: total.part[i] = multiply_add(term, term, before);
        }
    }
    return total;
}

/* The total of a quantized sum outgrows FP32, so its lanes hold integers. */
INLINE bool totals_integers(nn_encoding storage, nn_fold fold) {
    return nn_is_scaled(storage) && fold == NN_FOLD_SUM;
}

INLINE block end_run(nn_encoding storage, nn_fold fold, block total, block run) {
    if (!totals_integers(storage, fold))
        return fold_in(fold == NN_FOLD_ROOT_OF_SQUARES ? NN_FOLD_SUM : fold, total, run);
    EACH_PART(i)
    total.part[i] = (floats)((ints)total.part[i] + __builtin_convertvector(run.part[i], ints));
    return total;
}

/* Kahan's sum: `excess` is what rounding has added to the total so far. Without it, the error would
 * grow with the number of runs. */
INLINE block add_run(block total, block run, block *excess) {
    EACH_PART(i) {
        floats term = run.part[i] - excess->part[i], sum = total.part[i] + term;
        floats error = (sum - total.part[i]) - term;
        excess->part[i] = choose(error * 0 == splat(0), error, splat(0)); /* If finite. */
        total.part[i] = sum;
    }
    return total;
}

INLINE float fold_factor(nn_encoding storage, const nn_fold_parameters *parameters) {
    return nn_is_scaled(storage) ? parameters->multiplier : parameters->divisor;
}

INLINE block finish_fold(nn_encoding storage, nn_fold fold, block total, float factor) {
    EACH_PART(i) {
        if (totals_integers(storage, fold)) total.part[i] = to_floats((ints)total.part[i]);
        if (nn_is_scaled(storage))
            total.part[i] *= factor;
        else if (fold == NN_FOLD_SUM || fold == NN_FOLD_ROOT_OF_SQUARES)
            total.part[i] /= factor;
        if (fold == NN_FOLD_ROOT_OF_SQUARES) total.part[i] = square_root(total.part[i]);
    }
    return total;
}

INLINE block fold_window(codec from, nn_fold fold, nn_span rows, nn_span columns, const void *input,
                         size_t first, size_t count) {
    block total = splat_block(fold_identity(fold));
    if (rows.count * columns.count <= RUN_TERMS) {
        block run = total;
        for (size_t row = 0; row < rows.count; row++, first += rows.stride)
            for (size_t column = 0; column < columns.count; column++)
                run = fold_in(fold, run,
                              load_block(from, input, first + column * columns.stride, count));
        return totals_integers(from.storage, fold) ? end_run(from.storage, fold, total, run) : run;
    }
    bool sums_floats =
        !nn_is_scaled(from.storage) && (fold == NN_FOLD_SUM || fold == NN_FOLD_ROOT_OF_SQUARES);
    block excess = splat_block(0);
    for (size_t row = 0; row < rows.count; row++, first += rows.stride) {
        for (size_t column = 0; column < columns.count;) {
            size_t end = column + RUN_TERMS < columns.count ? column + RUN_TERMS : columns.count;
            block run = splat_block(fold_identity(fold));
            for (; column < end; column++)
                run = fold_in(fold, run,
                              load_block(from, input, first + column * columns.stride, count));
            total = sums_floats ? add_run(total, run, &excess)
                                : end_run(from.storage, fold, total, run);
        }
    }
    return total;
}

INLINE void fold_each_window(nn_encoding storage, nn_fold fold,
                             const nn_fold_parameters *parameters, nn_windows set,
                             const void *input, void *output) {
    codec from = codec_of(storage, &parameters->input), to = codec_of(storage, &parameters->output);
    float factor = fold_factor(storage, parameters);
    size_t last = set.channels - NN_BLOCK;
    for (size_t window = 0; window < set.windows.count; window++) {
        size_t first = window * set.windows.stride, target = window * set.channels;
        if (set.channels < NN_BLOCK) {
            block total =
                fold_window(from, fold, set.rows, set.columns, input, first, set.channels);
            store_block(to, output, target, set.channels,
                        finish_fold(storage, fold, total, factor));
            continue;
        }
        /* The last block overlaps the one before it, which is quicker than a partial one. */
        for (size_t next = 0; next < set.channels; next += NN_BLOCK) {
            size_t at = next < last ? next : last;
            block total =
                fold_window(from, fold, set.rows, set.columns, input, first + at, NN_BLOCK);
            store_block(to, output, target + at, NN_BLOCK,
                        finish_fold(storage, fold, total, factor));
        }
    }
}

/* The largest of bytes needs no FP32. There must be a whole vector of channels. */
static void largest_bytes(const nn_format *format, nn_windows set, const uint8_t *input,
                          uint8_t *output) {
    octets flip = (octets){0} + format->flip;
    octets lowest = (octets){0} + (uint8_t)((int)format->lowest + format->zero_point);
    octets highest = (octets){0} + (uint8_t)((int)format->highest + format->zero_point);
    size_t last = set.channels - sizeof(octets);
    for (size_t window = 0; window < set.windows.count; window++) {
        for (size_t next = 0; next < set.channels; next += sizeof(octets)) {
            size_t at = next < last ? next : last;
            const uint8_t *corner = input + window * set.windows.stride + at;
            octets best = lowest, pixel;
            for (size_t y = 0; y < set.rows.count; y++) {
                for (size_t x = 0; x < set.columns.count; x++) {
                    memcpy(&pixel, corner + y * set.rows.stride + x * set.columns.stride,
                           sizeof pixel);
                    best = larger_bytes(best, pixel ^ flip);
                }
            }
            best = ~larger_bytes(~best, ~highest) ^ flip;
            memcpy(output + window * set.channels + at, &best, sizeof best);
        }
    }
}

#define WITH_FOLD(parameters, function, ...)                                                       \
    switch ((parameters)->fold) {                                                                  \
    case NN_FOLD_SUM:                                                                              \
        WITH_STORAGE((parameters)->input.storage, function, NN_FOLD_SUM, __VA_ARGS__);             \
        break;                                                                                     \
    case NN_FOLD_MAXIMUM:                                                                          \
        WITH_STORAGE((parameters)->input.storage, function, NN_FOLD_MAXIMUM, __VA_ARGS__);         \
        break;                                                                                     \
    case NN_FOLD_MINIMUM:                                                                          \
        WITH_STORAGE((parameters)->input.storage, function, NN_FOLD_MINIMUM, __VA_ARGS__);         \
        break;                                                                                     \
    case NN_FOLD_PRODUCT:                                                                          \
    case NN_FOLD_ROOT_OF_SQUARES:                                                                  \
        WITH_FLOAT_STORAGE((parameters)->input.storage, function, (parameters)->fold,              \
                           __VA_ARGS__);                                                           \
    }

static void fold_windows(const nn_fold_parameters *parameters, const nn_windows *windows,
                         const void *input, void *output) {
    bool keeps_bytes = parameters->input.storage == NN_STORED_Q8 &&
                       parameters->fold == NN_FOLD_MAXIMUM && parameters->multiplier == 1 &&
                       parameters->input.zero_point == parameters->output.zero_point;
    if (keeps_bytes && windows->channels >= sizeof(octets)) {
        largest_bytes(&parameters->output, *windows, input, output);
        return;
    }
    WITH_FOLD(parameters, fold_each_window, parameters, *windows, input, output)
}

/* Leaves in every lane the fold of a dense row, not yet finished. */
INLINE floats fold_row(codec from, nn_fold fold, const void *input, size_t first, size_t length) {
    nn_span blocks = {length / NN_BLOCK, NN_BLOCK};
    block total = fold_window(from, fold, (nn_span){1, 0}, blocks, input, first, NN_BLOCK);
    size_t rest = length % NN_BLOCK;
    if (rest) {
        block tail = load_block(from, input, first + length - rest, rest);
        block run = fold_in(fold, splat_block(fold_identity(fold)),
                            pad_block(tail, rest, fold_identity(fold)));
        total = end_run(from.storage, fold, total, run);
    }
    if (totals_integers(from.storage, fold)) {
        int32_t sum = 0;
        EACH_PART(i) for (int lane = 0; lane < LANES; lane++) sum += ((ints)total.part[i])[lane];
        return (floats)((ints){0} + sum);
    }
    switch (fold) {
    case NN_FOLD_MAXIMUM: return block_largest(total);
    case NN_FOLD_MINIMUM: return block_smallest(total);
    case NN_FOLD_PRODUCT: return block_product(total);
    case NN_FOLD_SUM:
    case NN_FOLD_ROOT_OF_SQUARES: return block_sum(total);
    }
    __builtin_unreachable();
}

INLINE void fold_each_row(nn_encoding storage, nn_fold fold, const nn_fold_parameters *parameters,
                          size_t rows, size_t length, const void *input, void *output) {
    codec from = codec_of(storage, &parameters->input), to = codec_of(storage, &parameters->output);
    for (size_t first = 0; first < rows; first += NN_BLOCK) {
        size_t count = rows - first < NN_BLOCK ? rows - first : NN_BLOCK;
        int32_t totals[NN_BLOCK] = {0};
        for (size_t row = 0; row < count; row++)
            totals[row] = ((ints)fold_row(from, fold, input, (first + row) * length, length))[0];
        store_block(
            to, output, first, count,
            finish_fold(storage, fold, load_floats(totals), fold_factor(storage, parameters)));
    }
}

static void fold_rows(const nn_fold_parameters *parameters, size_t rows, size_t length,
                      const void *input, void *output) {
    WITH_FOLD(parameters, fold_each_row, parameters, rows, length, input, output)
}

/* Each lane's largest value so far, and the first position at which it was seen. */
typedef struct leaders {
    block value, position;
} leaders;

INLINE leaders no_leaders(void) {
    return (leaders){splat_block(-INFINITY), splat_block(0)};
}

INLINE leaders challenge(leaders best, block values, floats position) {
    EACH_PART(i) {
        ints wins = values.part[i] > best.value.part[i];
        best.position.part[i] = choose(wins, position, best.position.part[i]);
        best.value.part[i] = number_at_least(values.part[i], best.value.part[i]);
    }
    return best;
}

INLINE block load_signed(codec from, float sign, const void *input, size_t index, size_t count) {
    block values = load_block(from, input, index, count);
    EACH_PART(i) values.part[i] *= sign;
    return values;
}

INLINE int32_t search_row(codec from, float sign, const void *input, size_t first, size_t length) {
    leaders best = no_leaders();
    EACH_BLOCK(length, {
        block values = load_signed(from, sign, input, first + at, count);
        best = challenge(best, pad_block(values, count, -INFINITY), splat((float)(int32_t)at));
    });
    floats largest = block_largest(best.value);
    EACH_PART(i)
    best.position.part[i] = choose(best.value.part[i] == largest,
                                   best.position.part[i] + block_positions(i), splat(INFINITY));
    return (int32_t)block_smallest(best.position)[0];
}

INLINE void search_lines(nn_encoding storage, const nn_format *format, float sign,
                         nn_line_set lines, const void *input, int32_t *indexes) {
    codec from = codec_of(storage, format);
    if (lines.stride == 1) {
        for (size_t line = 0; line < lines.count; line++)
            indexes[line] = search_row(from, sign, input, line * lines.length, lines.length);
        return;
    }
    EACH_BLOCK(lines.count, {
        leaders best = no_leaders();
        for (size_t along = 0; along < lines.length; along++)
            best = challenge(best, load_signed(from, sign, input, along * lines.stride + at, count),
                             splat((float)(int32_t)along));
        store_indexes(indexes + at, count, best.position);
    });
}

static void find_extreme(const nn_format *format, bool largest, nn_line_set lines,
                         const void *input, int32_t *indexes) {
    WITH_STORAGE(format->storage, search_lines, format, largest ? 1 : -1, lines, input, indexes);
}

INLINE size_t list_contenders(nn_encoding storage, const nn_format *format, float sign, float least,
                              size_t length, const void *input, uint32_t *positions) {
    codec from = codec_of(storage, format);
    size_t found = 0;
    EACH_BLOCK(length, {
        block values = pad_block(load_signed(from, sign, input, at, count), count, -INFINITY);
        if (!(block_largest(values)[0] < least)) {
            float listed[NN_BLOCK];
            store_floats(listed, values);
            for (size_t i = 0; i < count; i++) {
                positions[found] = (uint32_t)(at + i);
                found += !(listed[i] < least);
            }
        }
    });
    return found;
}

static size_t find_contenders(const nn_format *format, float sign, float least, size_t count,
                              const void *input, uint32_t *positions) {
    return WITH_STORAGE(format->storage, list_contenders, format, sign, least, count, input,
                        positions);
}
