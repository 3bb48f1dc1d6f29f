/* The step of BATCH_MATMUL and INTEGER_MATMUL. Operands are addressed by strides, so that a
 * TRANSPOSE before or after it costs nothing, and `b` is packed a panel at a time just before its
 * use unless it is constant. */
#include <string.h>

#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/steps/matrix_product.h"
#include "runtime/compiler/steps/pieces.h"
#include "runtime/compiler/steps/sum_bound.h"
#include "runtime/ops/batch_matmul.h"
#include "runtime/ops/movement.h"

enum { A, B, OUTPUT, OPERANDS };
/* INTEGER_MATMUL's further inputs. */
enum { A_ZERO_POINT = B + 1, B_ZERO_POINT, INTEGER_INPUTS };
enum { WIDEST_PANEL = 64 };

/* In elements, for each batch axis of the output and then the two axes of the matrix. */
typedef struct strides {
    size_t along[NN_MAX_RANK];
} strides;

typedef struct nn_matmul {
    nn_shape batches;
    size_t rows, depth, columns, element_size, output_element_size;
    strides operands[OPERANDS]; /* [row][depth], [depth][column] and [row][column]. */
    nn_tensor b;
    size_t zero_point_step; /* From one column of `b` to the next. */
    nn_product product;
    bool is_prepacked, stages;
    strides packed; /* In bytes, between the prepacked matrices. */
    size_t packed_bytes, row_bytes, terms_bytes, rows_bytes;
    nn_pieces pieces;
} matmul;

static size_t batch_offset(const matmul *self, const strides *operand, size_t batch) {
    size_t offset = 0;
    for (uint32_t axis = self->batches.rank; axis--; batch /= self->batches.dims[axis])
        offset += batch % self->batches.dims[axis] * operand->along[axis];
    return offset;
}

static const size_t *matrix_strides(const matmul *self, int operand) {
    return self->operands[operand].along + self->batches.rank;
}

/* `zero_points` is NULL unless they are an operand. */
static void pack_b(const matmul *self, const void *data, const uint8_t *zero_points, size_t batch,
                   size_t panel, void *weights) {
    nn_tensor b = self->b;
    b.data = (void *)data;
    nn_weight_source source = {&b, .offset = batch_offset(self, &self->operands[B], batch),
                               .column_stride = matrix_strides(self, B)[1],
                               .depth_stride = matrix_strides(self, B)[0]};
    float scales[WIDEST_PANEL];
    int32_t zeros[WIDEST_PANEL];
    nn_channel_quantization channels = {.scales = scales, .zero_points = zeros};
    if (zero_points) {
        size_t first = panel * self->product.panel_columns;
        for (size_t i = 0; i < nn_min(self->product.panel_columns, self->columns - first); i++) {
            uint8_t zero = zero_points[(first + i) * self->zero_point_step];
            scales[i] = 1, zeros[i] = b.type == NN_QS8 ? (int8_t)zero : zero;
        }
        b.channels = &channels;
        source.first_channel = -first; /* Wraps around, so that the panel starts at 0. */
    }
    nn_pack_panels(&self->product, &source, panel, panel + 1, weights);
}

static void pack_constant(const void *context, const void *const *sources, void *weights) {
    const matmul *self = context;
    for (size_t batch = 0, packed = 0; packed < self->packed_bytes; batch++) {
        if (batch_offset(self, &self->packed, batch) != packed) continue;
        for (size_t panel = 0; panel < self->product.panel_count; panel++)
            pack_b(self, sources[0], self->product.finish.keeps_sums ? sources[1] : NULL, batch,
                   panel, (char *)weights + packed + panel * self->product.panel_bytes);
        packed += self->product.weight_bytes;
    }
}

/* The axes along which `b` only repeats are no part of it, so it serves any batch size. */
static const nn_recipe *recipe_of(nn_graph *graph, const matmul *self, const nn_node *node) {
    bool is_integer = self->product.finish.keeps_sums;
    nn_value *sources[] = {node->inputs[B], is_integer ? node->inputs[B_ZERO_POINT] : NULL};
    nn_recipe *recipe =
        nn_recipe_create(graph, pack_constant, self, self->packed_bytes, sources, 1 + is_integer);
    nn_note_product(graph, recipe, &self->product);
    NN_NOTE(graph, recipe, matrix_strides(self, B)[0], matrix_strides(self, B)[1]);
    for (uint32_t axis = 0; axis < self->batches.rank; axis++)
        if (self->packed.along[axis])
            NN_NOTE(graph, recipe, self->batches.dims[axis], self->operands[B].along[axis]);
    return recipe;
}

static void stage_rows(const matmul *self, const char *from, const uint8_t *zero_point,
                       size_t count, char *to) {
    nn_product product = self->product;
    if (zero_point) product.staging.zero_point = *zero_point ^ product.staging.flip;
    size_t size = self->element_size, row_stride = matrix_strides(self, A)[0] * size,
           depth_stride = matrix_strides(self, A)[1] * size;
    size_t used = self->depth * nn_number_size(self->product.kernel->rows);
    char *gathered = to + count * self->row_bytes;
    for (; count; count--, from += row_stride, to += self->row_bytes) {
        for (size_t i = 0; depth_stride != size && i < self->depth; i++)
            if (size == 4)
                ((float *)gathered)[i] = *(const float *)(from + i * depth_stride);
            else
                memcpy(gathered + i * size, from + i * depth_stride, size);
        nn_stage_elements(&product, to, depth_stride == size ? from : gathered, self->depth, size);
        memset(to + used, 0, self->row_bytes - used);
    }
}

static void run_piece(const matmul *self, const nn_step_run *run, const nn_piece *piece,
                      char *scratch) {
    size_t size = self->element_size, count = piece->end_line - piece->first_line;
    size_t in_a = batch_offset(self, &self->operands[A], piece->image) +
                  piece->first_line * matrix_strides(self, A)[0];
    size_t in_output = batch_offset(self, &self->operands[OUTPUT], piece->image) +
                       piece->first_line * matrix_strides(self, OUTPUT)[0];
    const char *a = (const char *)run->inputs[A] + in_a * size;
    char *staged = scratch + self->terms_bytes, *panel = staged + self->rows_bytes;
    bool is_integer = self->product.finish.keeps_sums;
    size_t output_size = self->output_element_size;
    if (self->stages)
        stage_rows(self, a, is_integer ? run->inputs[A_ZERO_POINT] : NULL, count, staged);
    nn_product_job job = {self->stages ? nn_plain_rows(staged, count, self->row_bytes)
                                       : nn_plain_rows(a, count, matrix_strides(self, A)[0] * size),
                          .first_panel = piece->first_panel,
                          .end_panel = piece->end_panel,
                          .output = (char *)run->outputs[0] + in_output * output_size,
                          .output_stride = matrix_strides(self, OUTPUT)[0] * output_size,
                          .element_size = output_size,
                          .row_terms = (int32_t *)scratch};
    if (self->is_prepacked) {
        job.weights = (const char *)run->weights[0] +
                      batch_offset(self, &self->packed, piece->image) +
                      job.first_panel * self->product.panel_bytes;
        nn_multiply(&self->product, &job);
        return;
    }
    for (; job.first_panel < piece->end_panel; job.first_panel++) {
        job.end_panel = job.first_panel + 1;
        pack_b(self, run->inputs[B], is_integer ? run->inputs[B_ZERO_POINT] : NULL, piece->image,
               job.first_panel, panel);
        job.weights = panel;
        nn_multiply(&self->product, &job);
    }
}

static void run_task(const nn_step_run *run, size_t task, void *scratch) {
    const matmul *self = run->parameters;
    nn_piece piece;
    for (size_t i = 0; nn_piece_of(&self->pieces, task, i, &piece); i++)
        run_piece(self, run, &piece, scratch);
}

static nn_tensor as_quantized(nn_tensor bytes) {
    bytes.type = bytes.type == NN_I8 ? NN_QS8 : NN_QU8, bytes.scale = 1;
    return bytes;
}

/* Plain integers take the kernel whose operands are widened, as that is when zero points go. */
static void plan_product(nn_graph *graph, const nn_node *node, matmul *self) {
    nn_tensor a = node->inputs[A]->tensor, output = node->outputs[0]->tensor;
    bool is_integer = node->input_count == INTEGER_INPUTS;
    self->b = node->inputs[B]->tensor;
    self->element_size = nn_type(a.type)->size;
    self->output_element_size = nn_type(output.type)->size;
    self->is_prepacked = nn_is_constant(node->inputs[B]);
    if (is_integer) {
        const nn_value *zeros = node->inputs[B_ZERO_POINT];
        output = a = as_quantized(a), self->b = as_quantized(self->b);
        self->zero_point_step = nn_element_count(&zeros->tensor) > 1;
        self->is_prepacked &= zeros->tensor.omitted || nn_is_constant(zeros);
    }
    const nn_gemm_kernel *kernel = is_integer ? graph->target.kernels->layers.gemm[NN_GEMM_WIDE]
                                              : nn_choose_gemm(graph, &a, node->inputs[B], &output);
    self->product = nn_plan_product(kernel, (nn_product_shape){self->columns, 1, 1, self->depth},
                                    &a, &self->b, &output);
    self->product.finish.keeps_sums = is_integer;
}

static bool lower_matmul(nn_graph *graph, nn_node *node) {
    matmul *self = node->fusion.matmul;
    const nn_tensor *a = &node->inputs[A]->tensor, *output = &node->outputs[0]->tensor;
    plan_product(graph, node, self);
    const nn_gemm_kernel *kernel = self->product.kernel;
    self->stages = self->product.converts_rows || self->depth % kernel->depth_step ||
                   matrix_strides(self, A)[1] != 1;
    self->row_bytes = self->product.steps * kernel->depth_step * nn_number_size(kernel->rows);
    size_t batches = nn_shape_span(&self->batches, 0, self->batches.rank),
           packed_bytes = self->product.weight_bytes;
    for (uint32_t axis = self->batches.rank; axis--;) {
        self->packed.along[axis] = self->operands[B].along[axis] ? packed_bytes : 0;
        if (self->packed.along[axis]) packed_bytes *= self->batches.dims[axis];
    }
    const size_t fewest_rows = 96;
    self->pieces = nn_cut_product(
        graph, (nn_product_work){batches, self->rows, self->product.panel_count,
                                 nn_max(fewest_rows, NN_CACHE_BYTES / self->row_bytes),
                                 nn_product_row_ns(&self->product), packed_bytes,
                                 nn_tensor_bytes(a) + nn_tensor_bytes(output)});
    self->terms_bytes = nn_round_up(self->pieces.band_lines * sizeof(int32_t), NN_ALIGNMENT);
    self->rows_bytes =
        self->stages ? nn_round_up((self->pieces.band_lines + 1) * self->row_bytes, NN_ALIGNMENT)
                     : 0;
    node->step = (nn_step){.kernel = kernel->name,
                           .parameters = self,
                           .task = run_task,
                           .task_count = self->pieces.task_count,
                           .thread_scratch_bytes =
                               self->terms_bytes + self->rows_bytes + self->product.panel_bytes,
                           .multiply_adds = (uint64_t)nn_element_count(output) * self->depth};
    self->packed_bytes = packed_bytes;
    if (self->is_prepacked) {
        node->step.recipes[0] = recipe_of(graph, self, node);
        node->step.packed_inputs = 1 << B;
    }
    return true;
}

NN_FUSED_LOWERING(NN_FUSED_MATMUL, lower_matmul);

static strides dense_strides(const nn_shape *shape) {
    strides dense = {0};
    for (uint32_t i = 0; i < shape->rank; i++)
        dense.along[i] = nn_shape_span(shape, i + 1, shape->rank);
    return dense;
}

static nn_transposition read_transposition(nn_graph *graph, const nn_node *node) {
    nn_call call = nn_node_call(graph, node);
    nn_transposition transposition;
    nn_graph_require(graph, nn_read_transposition(&call, &transposition));
    return transposition;
}

/* Looks through a TRANSPOSE if the elements of a row of `a`, or of either axis of `b`, are still
 * consecutive. */
static nn_value *address_input(nn_graph *graph, matmul *self, int operand, nn_value *value,
                               bool is_transposed) {
    const nn_shape *shape = &value->tensor.shape;
    uint32_t rank = shape->rank, full = self->batches.rank + 2;
    strides own = dense_strides(shape);
    if (nn_node_is(value->producer, ANEURALNETWORKS_TRANSPOSE) && nn_only_reader(value)) {
        nn_transposition transposition = read_transposition(graph, value->producer);
        strides source = dense_strides(&transposition.input->shape);
        if (transposition.order[rank - 1 - is_transposed] == rank - 1 ||
            (operand == B && transposition.order[rank - 2 + is_transposed] == rank - 1)) {
            for (uint32_t i = 0; i < rank; i++) own.along[i] = source.along[transposition.order[i]];
            value = value->producer->inputs[0];
        }
    }
    size_t *along = self->operands[operand].along + full - rank;
    for (uint32_t i = 0; i < rank - 2; i++) along[i] = shape->dims[i] == 1 ? 0 : own.along[i];
    along[rank - 2] = own.along[rank - 2 + is_transposed];
    along[rank - 1] = own.along[rank - 1 - is_transposed];
    return value;
}

static void address_output(nn_graph *graph, matmul *self, nn_node *node) {
    nn_node *reader = nn_only_reader(node->outputs[0]);
    uint32_t rank = self->batches.rank + 2;
    self->operands[OUTPUT] = dense_strides(&node->outputs[0]->tensor.shape);
    if (!nn_node_is(reader, ANEURALNETWORKS_TRANSPOSE)) return;
    nn_transposition transposition = read_transposition(graph, reader);
    if (transposition.order[rank - 1] != rank - 1) return;
    strides moved = dense_strides(&transposition.output->shape);
    for (uint32_t i = 0; i < rank; i++)
        self->operands[OUTPUT].along[transposition.order[i]] = moved.along[i];
    nn_graph_absorb(graph, node, reader);
}

/* One zero point for `a`, and for `b` one or one for each column. */
static bool has_simple_zero_points(const nn_node *node, size_t columns) {
    const nn_tensor *a = &node->inputs[A_ZERO_POINT]->tensor,
                    *b = &node->inputs[B_ZERO_POINT]->tensor;
    return (a->omitted || nn_element_count(a) == 1) &&
           (b->omitted || nn_element_count(b) == 1 ||
            (nn_element_count(b) == columns && b->shape.dims[b->shape.rank - 1] == columns));
}

void nn_lift_matmuls(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        bool is_integer = nn_node_is(node, NNAPID_INTEGER_MATMUL);
        if (!(is_integer || nn_node_is(node, ANEURALNETWORKS_BATCH_MATMUL)) ||
            nn_has_empty_tensor(node))
            continue;
        nn_call call = nn_node_call(graph, node);
        nn_batch_matmul read;
        nn_graph_require(graph, nn_read_batch_matmul(&call, &read));
        if (is_integer ? !has_simple_zero_points(node, read.columns)
                       : read.output->type != read.a->type ||
                             !nn_choose_gemm(graph, read.a, node->inputs[B], read.output) ||
                             !nn_product_sums_fit(read.a, read.b, read.depth))
            continue;
        matmul *self = nn_graph_keep(
            graph, &(matmul){read.batch_shape, read.rows, read.depth, read.columns}, sizeof *self);
        nn_value *inputs[] = {address_input(graph, self, A, node->inputs[A], read.transpose_a),
                              address_input(graph, self, B, node->inputs[B], read.transpose_b),
                              is_integer ? node->inputs[A_ZERO_POINT] : NULL,
                              is_integer ? node->inputs[B_ZERO_POINT] : NULL};
        nn_node *lifted = nn_graph_add_fused(graph, node, node->label,
                                             (nn_fusion){NN_FUSED_MATMUL, .matmul = self}, inputs,
                                             is_integer ? INTEGER_INPUTS : 2, node->outputs, 1);
        nn_graph_remove(graph, node);
        address_output(graph, self, node = lifted);
    }
}
