/* Weights that are quantized in blocks, which stay as they are stored. */
#include "bindings/onnx/lowerings.h"
#include "runtime/builder/matmul.h"
#include "runtime/builder/quantization.h"

static int32_t read_bits(onnx_operator *op) {
    int32_t bits = onnx_int(op, "bits", 4);
    if (bits != 2 && bits != 4 && bits != 8)
        ONNX_REFUSE(op, "weights of %d bits are not supported", bits);
    return bits;
}

/* Zero points for `scales`, each in a byte. Stored ones are packed, with each row on a new byte,
 * and the default is the middle of the range. */
static nb_value *unpacked_zero_points(nb_graph *graph, nb_value *stored, nb_value *scales,
                                      int32_t bits) {
    if (!stored) return onnx_scalar(graph, NN_U8, 1 << (bits - 1));
    nn_shape shape = nb_shape(graph, scales);
    if (bits == 8 || onnx_is_real(stored)) return nb_reshape(graph, stored, shape);
    int32_t each = 8 / bits, length = nb_size(graph, scales, -1);
    shape.dims[shape.rank - 1] =
        ((uint32_t)length + (uint32_t)each - 1) / (uint32_t)each * (uint32_t)each;
    nb_value *padded = nb_unpack_bits(graph, onnx_flatten(graph, stored), bits, NN_U8,
                                      nb_int_list(graph, shape.rank, (const int32_t *)shape.dims));
    return nb_size(graph, padded, -1) == length ? padded : nb_slice(graph, padded, -1, 0, length);
}

static nb_value *lower_matmul(onnx_operator *op) {
    nb_graph *graph = op->graph;
    int32_t inputs = onnx_count(op, "K"), outputs = onnx_count(op, "N");
    int32_t block = onnx_count(op, "block_size"), bits = read_bits(op);
    if (onnx_flag(op, "weight_prepacked", false))
        ONNX_REFUSE(op, "weights that are packed for a GPU are not supported");
    nb_value *x = onnx_input(op, 0),
             *scales = nb_reshape_to(graph, onnx_input(op, 2), NB_INTS(graph, outputs, -1));
    nb_value *real = nb_of_type(graph, NN_F32);
    nb_value *weights =
        NB_EXTENSION(graph, DEQUANTIZE_BLOCKS, real,
                     nb_reshape_to(graph, onnx_input(op, 1), NB_INTS(graph, outputs, -1)),
                     NB_INTS(graph, outputs, inputs), nb_int(graph, bits), scales, nb_int(graph, 1),
                     nb_int(graph, block),
                     unpacked_zero_points(graph, onnx_optional_input(op, 3), scales, bits));
    nb_value *rows_in = nb_cast(graph, x, NN_F32), *bias = onnx_optional_input(op, 5);
    enum { ALLOWS_8_BITS = 4 };
    if (onnx_int(op, "accuracy_level", 0) == ALLOWS_8_BITS)
        rows_in = nb_refine(graph,
                            NB_EXTENSION(graph, FAKE_QUANTIZE_BLOCKS, real, rows_in,
                                         nb_int(graph, block), nb_bool(graph, true)),
                            x->tensor.shape);
    nb_value *product = nb_matmul(graph, rows_in, ONNX_TRANSPOSE(graph, weights, 1, 0));
    return nb_cast(graph, onnx_add(graph, product, bias ? nb_cast(graph, bias, NN_F32) : NULL),
                   x->tensor.type);
}

static nb_value *lower_gather(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *data = onnx_input(op, 0), *scales = onnx_input(op, 2),
             *zero_points = onnx_optional_input(op, 3);
    onnx_note note = onnx_note_of(data);
    nn_shape shape = nb_shape(graph, data);
    int32_t bits = read_bits(op);
    nb_value *bytes = note.bits ? note.packed : onnx_flatten(graph, data);
    if (!bytes || !shape.rank) ONNX_REFUSE(op, "its table must be stored in the model");
    if (note.bits) {
        bits = note.bits;
        /* The bytes' type tells whether the integers have a sign. */
        nn_tensor stored = bytes->tensor;
        stored.type = data->tensor.type;
        bytes = nb_stored_constant(graph, stored, bytes->keeper);
    } else {
        shape.dims[shape.rank - 1] =
            (uint32_t)nb_narrow(graph, (int64_t)shape.dims[shape.rank - 1] * (8 / bits));
        zero_points = unpacked_zero_points(graph, zero_points, scales, bits);
    }
    nb_value *table =
        NB_EXTENSION(graph, DEQUANTIZE_BLOCKS, scales, bytes,
                     nb_int_list(graph, shape.rank, (const int32_t *)shape.dims),
                     nb_int(graph, bits), scales, nb_int(graph, onnx_int(op, "quantize_axis", 1)),
                     nb_int(graph, onnx_int(op, "block_size", 128)),
                     zero_points ? zero_points : nb_number(graph, data, 0));
    return onnx_gather(graph, table, onnx_int(op, "gather_axis", 0), onnx_input(op, 1));
}

/* What each code of bitsandbytes' two formats stands for, before its block's scale. */
static const float LEVELS[][16] = {
    {0, 1.F / 192, 2.F / 3, 1, 1.F / 3, 0.5F, 1.F / 6, 0.25F, -0.F, -1.F / 192, -2.F / 3, -1,
     -1.F / 3, -0.5F, -1.F / 6, -0.25F},
    {-1, -0.696192801F, -0.525073051F, -0.394917488F, -0.284441382F, -0.18477343F, -0.0910500363F,
     0, 0.0795802996F, 0.160930201F, 0.246112302F, 0.337915242F, 0.440709829F, 0.562617004F,
     0.722956836F, 1},
};

/* The two levels that each byte holds, the high one first. */
static nb_value *levels_of_bytes(onnx_operator *op) {
    int32_t format = onnx_required_int(op, "quant_type");
    if ((uint32_t)format >= NN_COUNT(LEVELS))
        ONNX_REFUSE(op, "the quant_type %d is not supported", format);
    nb_value *table = nb_new_constant(op->graph, nb_of_type(op->graph, NN_F32),
                                      (nn_shape){2, {UINT8_MAX + 1, 2}});
    float *level = table->tensor.data;
    for (int byte = 0; byte <= UINT8_MAX; byte++) {
        *level++ = LEVELS[format][byte >> 4];
        *level++ = LEVELS[format][byte & 15];
    }
    return table;
}

/* No kernel reads uneven levels, so each run looks the weights up. */
static nb_value *lower_matmul_by_levels(onnx_operator *op) {
    nb_graph *graph = op->graph;
    int32_t inputs = onnx_count(op, "K"), outputs = onnx_count(op, "N"),
            block = onnx_count(op, "block_size");
    int32_t count = nb_narrow(graph, (int64_t)inputs * outputs);
    onnx_find_attribute(op, "training_mode");
    if (!onnx_flag(op, "transB", true)) ONNX_REFUSE(op, "its form for training is not supported");
    nb_value *scales = nb_reshape_to(graph, onnx_input(op, 2), NB_INTS(graph, -1, 1));
    nb_value *levels =
        onnx_flatten(graph, onnx_gather(graph, levels_of_bytes(op), 0, onnx_input(op, 1)));
    nb_value *missing = onnx_subtract(graph, onnx_times(graph, nb_size_of(graph, scales, 0), block),
                                      nb_size_of(graph, levels, 0));
    levels =
        nb_reshape_to(graph, onnx_extend(graph, levels, 0, missing, 0), NB_INTS(graph, -1, block));
    nb_value *weights =
        nb_slice(graph, onnx_flatten(graph, onnx_multiply(graph, levels, scales)), 0, 0, count);
    weights = nb_reshape_to(graph, weights, NB_INTS(graph, outputs, inputs));
    return nb_matmul(graph, onnx_input(op, 0), ONNX_TRANSPOSE(graph, weights, 1, 0));
}

const onnx_lowering onnx_blocks_lowerings[] = {
    {ONNX_MICROSOFT("GatherBlockQuantized"), lower_gather, .flags = ONNX_NARROW},
    {ONNX_MICROSOFT("MatMulBnb4"), lower_matmul_by_levels, .flags = ONNX_WIDE},
    {ONNX_MICROSOFT("MatMulNBits"), lower_matmul},
    {0},
};
