#include "runtime/compiler/steps/matrix_product.h"

#include <string.h>

#include "runtime/compiler/constants.h"
#include "runtime/compiler/lowering.h"
#include "runtime/model/half.h"
#include "runtime/ops/convolution.h"

static bool is_8_bit(const nn_tensor *tensor) {
    return nn_type(tensor->type)->is_quantized && nn_type(tensor->type)->size == 1;
}

static uint8_t flip_of(const nn_tensor *tensor) {
    return nn_type(tensor->type)->element == NN_ELEMENT_I8 ? 0x80 : 0;
}

bool nn_suits_dot_product(const nn_tensor *input, const nn_tensor *filter,
                          const nn_tensor *output) {
    for (uint32_t i = 0; i < (filter->channels ? filter->channels->count : 1); i++)
        if (nn_filter_zero_point(filter, i) != nn_filter_zero_point(filter, 0) ||
            !(nn_product_multiplier(input->scale, nn_filter_scale(filter, i), output->scale) < 1))
            return false;
    return true;
}

static bool has_symmetric_weights(const nn_tensor *filter) {
    return !memchr(filter->data, flip_of(filter), nn_element_count(filter));
}

const nn_gemm_kernel *nn_choose_gemm(nn_graph *graph, const nn_tensor *input, nn_value *weights,
                                     const nn_tensor *output) {
    const nn_tensor *filter = &weights->tensor;
    const nn_gemm_kernel *const *kernels = graph->target.kernels->layers.gemm;
    if (input->type == NN_F32) return kernels[NN_GEMM_F32];
    if (input->type == NN_F16)
        return kernels[graph->target.precision == NNAPID_PRECISION_FP16 &&
                               kernels[NN_GEMM_HALF_SUMS]
                           ? NN_GEMM_HALF_SUMS
                           : NN_GEMM_F16];
    if (input->type == NN_QS16 && is_8_bit(filter)) return kernels[NN_GEMM_LONG_SUMS];
    if (!is_8_bit(input) || !is_8_bit(filter)) return NULL;
    const nn_gemm_kernel *dot = kernels[NN_GEMM_DOT];
    bool suits =
        dot && nn_suits_dot_product(input, filter, output) &&
        (!dot->needs_symmetric_weights ||
         (nn_is_constant(weights) && nn_constant_satisfies(graph, weights, has_symmetric_weights)));
    return suits ? dot : kernels[NN_GEMM_WIDE];
}

nn_byte_format nn_byte_format_of(const nn_tensor *tensor, nn_range range) {
    if (!is_8_bit(tensor)) return (nn_byte_format){0};
    int32_t lowest, highest, flip = flip_of(tensor);
    nn_quantize_range(range, tensor, &lowest, &highest);
    return (nn_byte_format){flip, tensor->zero_point + flip, lowest + flip, highest + flip};
}

nn_finish nn_finish_of(const nn_tensor *output, nn_range activation) {
    if (output->type == NN_QS16) {
        int32_t lowest, highest;
        nn_quantize_range(activation, output, &lowest, &highest);
        activation = (nn_range){(float)lowest, (float)highest};
    }
    return (nn_finish){.clamps = isfinite(activation.lowest) || isfinite(activation.highest),
                       .lowest = activation.lowest,
                       .highest = activation.highest,
                       .bytes = nn_byte_format_of(output, activation)};
}

/* The widest panels, unless narrower ones avoid a last one of a single vector, which would spend
 * as many loads as multiplications. */
static size_t choose_panel_columns(const nn_gemm_kernel *kernel, size_t columns) {
    size_t vectors = nn_divide_up(columns, kernel->lanes), most = kernel->most_vectors;
    size_t panels = nn_divide_up(vectors, most);
    return nn_divide_up(vectors, panels) * kernel->lanes;
}

static size_t panel_bytes(const nn_product *product, size_t columns) {
    const nn_gemm_kernel *kernel = product->kernel;
    size_t depth = product->shape.segment_count * product->steps * kernel->depth_step;
    size_t header = nn_header_bytes(product->input_type);
    return nn_round_up(columns, kernel->lanes) * (header + depth * nn_number_size(kernel->weights));
}

static void plan_rows(nn_product *product, const nn_tensor *input, const nn_tensor *filter) {
    nn_number rows = product->kernel->rows;
    product->staging = nn_byte_format_of(input, NN_UNBOUNDED);
    product->converts_rows =
        nn_number_size(rows) != nn_type(input->type)->size || rows == NN_NUMBER_BF16_IN_F32;
    if (rows != NN_NUMBER_U8 && rows != NN_NUMBER_I8) return;
    /* Weights are signed, so an unsigned filter's zero point moves down by 128. */
    uint8_t to_signed = rows == NN_NUMBER_I8 ? 0x80 : 0;
    product->staging.flip ^= to_signed;
    product->converts_rows = product->staging.flip;
    product->row_zero_point = product->staging.zero_point - to_signed;
    product->padding_byte = (uint8_t)product->row_zero_point;
    product->row_factor = 0x80 - flip_of(filter) - nn_filter_zero_point(filter, 0);
}

nn_product nn_plan_product(const nn_gemm_kernel *kernel, nn_product_shape shape,
                           const nn_tensor *input, const nn_tensor *filter,
                           const nn_tensor *output) {
    nn_product product = {kernel,
                          shape,
                          .finish = nn_finish_of(output, NN_UNBOUNDED),
                          .input_type = nn_type(input->type),
                          .input_scale = input->scale,
                          .output_scale = output->scale};
    product.padded_depth =
        nn_round_up(shape.depth, nn_number_is_float(kernel->rows) ? kernel->depth_step : 1);
    product.steps = nn_divide_up(shape.taps * product.padded_depth, kernel->depth_step);
    product.panel_columns = choose_panel_columns(kernel, shape.columns);
    product.panel_count = nn_divide_up(shape.columns, product.panel_columns);
    product.panel_bytes = panel_bytes(&product, product.panel_columns);
    size_t whole = product.panel_count - 1;
    product.weight_bytes =
        nn_round_up(whole * product.panel_bytes +
                        panel_bytes(&product, shape.columns - whole * product.panel_columns),
                    NN_ALIGNMENT);
    plan_rows(&product, input, filter);
    return product;
}

void nn_note_product(nn_graph *graph, nn_recipe *recipe, const nn_product *product) {
    const nn_product_shape *shape = &product->shape;
    NN_NOTE(graph, recipe, (uintptr_t)product->kernel, shape->columns, shape->segment_count,
            shape->taps, shape->depth, product->panel_columns, (uintptr_t)product->input_type,
            (uintptr_t)product->row_zero_point, (uintptr_t)product->row_factor,
            nn_float_bits(product->input_scale), nn_float_bits(product->output_scale));
}

double nn_product_row_ns(const nn_product *product) {
    const double vectors_per_ns = 6, steps_to_store = 4;
    return (double)nn_divide_up(product->shape.columns, product->kernel->lanes) *
           ((double)(product->shape.segment_count * product->steps) + steps_to_store) /
           vectors_per_ns;
}

void nn_stage_elements(const nn_product *product, void *to, const void *from, size_t count,
                       size_t element_size) {
    if (product->converts_rows)
        product->kernel->stage(to, from, count, product->staging);
    else
        memcpy(to, from, count * element_size);
}

void nn_multiply(const nn_product *product, const nn_product_job *job) {
    nn_gemm_job panel = {job->rows, .output_stride = job->output_stride, .finish = product->finish};
    panel.rows.steps = product->steps;
    panel.rows.segment_count = product->shape.segment_count;
    if (product->row_factor) {
        product->kernel->sum_rows(&panel.rows, product->shape.taps * product->shape.depth,
                                  product->row_factor, job->row_terms);
        panel.row_terms = job->row_terms;
    }
    for (size_t i = job->first_panel; i < job->end_panel; i++) {
        size_t column = i * product->panel_columns, offset = column * job->element_size;
        panel.panel = (const char *)job->weights + (i - job->first_panel) * product->panel_bytes;
        panel.columns = nn_min(product->panel_columns, product->shape.columns - column);
        panel.output = (char *)job->output + offset;
        panel.residual = job->residual ? (const char *)job->residual + offset : NULL;
        product->kernel->multiply(&panel);
    }
}
