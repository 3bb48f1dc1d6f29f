#include "runtime/ops/reduction.h"

#include "runtime/ops/outlines.h"
#include "runtime/ops/pace.h"

static int read_axes(const nn_call *call, uint32_t rank, uint32_t *mask) {
    const nn_tensor *axes = nn_input(call, "axes");
    for (size_t i = 0, count = nn_element_count(axes); i < count; i++) {
        uint32_t axis = 0;
        NN_TRY(nn_resolve_axis(call, axes, ((const int32_t *)axes->data)[i], rank, &axis));
        *mask |= 1U << axis;
    }
    return 0;
}

int nn_read_reduction(const nn_call *call, nn_reduction *reduction) {
    const nn_tensor *input = nn_input(call, "input");
    *reduction = (nn_reduction){call->definition->code, input, nn_output(call, "output")};
    NN_TRY(read_axes(call, input->shape.rank, &reduction->axes));
    bool keep_dims = nn_int(call, "keep_dims") > 0;
    nn_shape *shape = &reduction->output_shape;
    for (uint32_t axis = 0; axis < input->shape.rank; axis++) {
        bool is_reduced = reduction->axes >> axis & 1;
        uint32_t size = input->shape.dims[axis];
        nn_walk_add_axis(is_reduced ? &reduction->reduced : &reduction->kept, size,
                         nn_shape_span(&input->shape, axis + 1, input->shape.rank), 0);
        if (!is_reduced || keep_dims) shape->dims[shape->rank++] = is_reduced ? 1 : size;
    }
    if (!shape->rank) *shape = (nn_shape){1, {1}};
    if (nn_is_quantized(input)) {
        size_t count = nn_walk_count(&reduction->reduced);
        double divisor = reduction->code == ANEURALNETWORKS_MEAN && count ? (double)count : 1;
        reduction->multiplier = (float)(input->scale / (reduction->output->scale * divisor));
    }
    return 0;
}

static int infer(const nn_call *call) {
    nn_reduction reduction;
    NN_TRY(nn_read_reduction(call, &reduction));
    reduction.output->shape = reduction.output_shape;
    return 0;
}

static int outline(const nn_call *call) {
    const nn_tensor *axes = nn_input(call, "axes");
    uint32_t rank = call->inputs->shape.rank;
    if (!nn_is_settled(call, "keep_dims")) return 0;
    if (axes->data) return infer(call);
    bool keeps_rank = nn_int(call, "keep_dims") > 0;
    /* A longer list could name an axis twice. */
    if (!keeps_rank && nn_element_count(axes) > 1) return 0;
    if (!keeps_rank && rank) rank -= (uint32_t)nn_element_count(axes);
    call->outputs->shape = rank ? nn_open_shape(rank) : (nn_shape){1, {1}};
    return 0;
}

/* An operation's variant. */
typedef enum folding { SUM, PRODUCT, MAXIMUM, MINIMUM } folding;

static double combine_reals(folding fold, double total, double value) {
    switch (fold) {
    case MAXIMUM: return nn_larger(total, value);
    case MINIMUM: return nn_smaller(total, value);
    case PRODUCT: return total * value;
    case SUM: break;
    }
    return total + value;
}

static nn_integer combine_integers(folding fold, nn_integer total, nn_integer value) {
    switch (fold) {
    case MAXIMUM: return value > total ? value : total;
    case MINIMUM: return value < total ? value : total;
    case PRODUCT: return nn_wrapping_product(total, value);
    case SUM: break;
    }
    return total + value;
}

static int reduce_integers(const nn_call *call, const nn_reduction *reduction, folding fold) {
    const nn_tensor *input = reduction->input, *output = reduction->output;
    nn_integer start = fold == MAXIMUM   ? nn_lowest_integer(input)
                       : fold == MINIMUM ? nn_highest_integer(input)
                                         : fold == PRODUCT;
    size_t terms = nn_walk_count(&reduction->reduced), unpolled = 0;
    for (size_t i = 0, count = nn_element_count(output); i < count; i++) {
        size_t first = nn_walk_offset(&reduction->kept, 0, i);
        nn_integer total = start;
        for (size_t term = 0; term < terms; term++) {
            NN_TRY(nn_pace(call, &unpolled, 1));
            size_t index = first + nn_walk_offset(&reduction->reduced, 0, term);
            total = combine_integers(fold, total, nn_load_integer(input, index));
        }
        if (reduction->code == ANEURALNETWORKS_MEAN && terms) total /= terms;
        nn_store_integer(output, i, total);
    }
    return 0;
}

static int compute(const nn_call *call) {
    nn_reduction reduction;
    NN_TRY(nn_read_reduction(call, &reduction));
    const nn_tensor *input = reduction.input, *output = reduction.output;
    folding fold = *(const folding *)call->definition->variant;
    if (nn_is_whole(input)) return reduce_integers(call, &reduction, fold);
    double start = fold == MAXIMUM ? -INFINITY : fold == MINIMUM ? INFINITY : fold == PRODUCT;
    bool in_steps = nn_is_quantized(input) && fold != PRODUCT;
    nn_quantized_bounds bounds = nn_bounds_of(output, NN_UNBOUNDED);
    size_t count = nn_element_count(output), terms = nn_walk_count(&reduction.reduced);
    size_t unpolled = 0;
    for (size_t i = 0; i < count; i++) {
        size_t first = nn_walk_offset(&reduction.kept, 0, i);
        double total = start;
        for (size_t term = 0; term < terms; term++) {
            NN_TRY(nn_pace(call, &unpolled, 1));
            size_t index = first + nn_walk_offset(&reduction.reduced, 0, term);
            total = combine_reals(
                fold, total, in_steps ? nn_load_centered(input, index) : nn_load(input, index));
        }
        if (in_steps) {
            nn_store_scaled(output, i, (float)total * reduction.multiplier, bounds);
            continue;
        }
        if (reduction.code == ANEURALNETWORKS_MEAN) total /= (double)terms;
        nn_store(output, i, total);
    }
    return 0;
}

static const nn_type_row reals[] = {NN_NUMBER_ROWS_WITHOUT_INT32, NN_QUANTIZED_ROWS};
static const nn_type_row floats[] = {NN_NUMBER_ROWS_WITHOUT_INT32, NN_EXTENDED_QUANTIZED_ROWS};
static const nn_type_row logical[] = {{{NN_BOOL8}}};

static const nn_operand_rule mean_inputs[] = {{"input", NN_T, NN_RANK_UP_TO_4},
                                              {"axes", NN_I32, NN_RANKS(0, 1), NN_STEERS | NN_AXES},
                                              NN_PARAMETER("keep_dims", NN_SCALAR_I32)};
static const nn_operand_rule inputs[] = {{"input", NN_T, NN_RANK_UP_TO_4},
                                         {"axes", NN_I32, NN_RANKS(0, 1), NN_STEERS | NN_AXES},
                                         NN_PARAMETER("keep_dims", NN_SCALAR_BOOL)};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_RANK_UP_TO_4}};

#define FUNCTIONS                                                                                  \
    .validate = nn_validate_output_like_input, .infer = infer, .outline = outline,                 \
    .compute = compute
#define BY(fold)                                                                                   \
    .variant = &(const folding) {                                                                  \
        fold                                                                                       \
    }
#define ON(types) .forms = NN_ONE_FORM(inputs, outputs, types), FUNCTIONS

NN_OPERATION(MEAN, .summary = "Averages along axes.",
             .forms = NN_ONE_FORM(mean_inputs, outputs, reals), FUNCTIONS, BY(SUM));
NN_OPERATION(REDUCE_SUM, .summary = "Sums along axes.", BY(SUM), ON(floats));
NN_OPERATION(REDUCE_PROD, .summary = "Multiplies along axes.", BY(PRODUCT), ON(floats));
NN_OPERATION(REDUCE_MAX, .summary = "Takes the largest element along axes.", BY(MAXIMUM),
             ON(reals));
NN_OPERATION(REDUCE_MIN, .summary = "Takes the smallest element along axes.", BY(MINIMUM),
             ON(reals));
NN_OPERATION(REDUCE_ALL, .summary = "Tells whether all elements along axes are true.", BY(MINIMUM),
             ON(logical));
NN_OPERATION(REDUCE_ANY, .summary = "Tells whether any element along axes is true.", BY(MAXIMUM),
             ON(logical));
