/* Rearranges weights into the blocks that depthwise kernels read. */
#include <string.h>

#include "runtime/compiler/lowering.h"
#include "runtime/compiler/steps/depthwise.h"
#include "runtime/model/half.h"

enum { WORD_BYTES = 4 };

typedef struct packer {
    const nn_depthwise_layer *planned;
    nn_tensor filter, bias;
    size_t lanes, header_bytes;
    int32_t offset; /* Of the block at hand. */
} packer;

static bool is_zipped(const nn_depthwise_kernel *kernel) {
    return kernel->weights == NN_NUMBER_I8;
}

static size_t header_bytes(const nn_depthwise_layer *self) {
    return self->kernel->lanes * nn_header_bytes(nn_type(self->layer.input.type));
}

size_t nn_depthwise_block_bytes(const nn_depthwise_layer *self) {
    const nn_depthwise_kernel *kernel = self->kernel;
    size_t height = self->job.filter_height, width = self->job.filter_width + is_zipped(kernel);
    size_t column_bytes = is_zipped(kernel)
                              ? nn_divide_up(height, kernel->zipped_lines) * WORD_BYTES
                              : height * nn_number_size(kernel->weights);
    return header_bytes(self) + kernel->lanes * width * column_bytes;
}

static size_t weight_index(const packer *pack, uint32_t channel, size_t tap) {
    const nn_layer *layer = &pack->planned->layer;
    return channel * layer->channel_stride + tap * layer->column_stride;
}

static int32_t centered_weight(const packer *pack, uint32_t channel, size_t tap) {
    size_t index = weight_index(pack, channel, tap);
    return (nn_type(pack->filter.type)->element == NN_ELEMENT_I8
                ? ((const int8_t *)pack->filter.data)[index]
                : ((const uint8_t *)pack->filter.data)[index]) -
           nn_filter_zero_point(&pack->filter, channel);
}

static void pack_header(const packer *pack, uint32_t channel, char *block, size_t lane,
                        uint32_t excess) {
    const nn_layer *layer = &pack->planned->layer;
    nn_pack_header(&(nn_header_source){nn_type(layer->input.type), &pack->filter,
                                       pack->bias.data ? &pack->bias : NULL, layer->input.scale,
                                       layer->output.scale},
                   channel, excess, block, pack->lanes, lane);
}

static void pack_lane(const packer *pack, uint32_t channel, char *block, size_t lane) {
    const nn_depthwise_layer *self = pack->planned;
    nn_number weights = self->kernel->weights;
    size_t size = nn_number_size(weights);
    char *to = block + pack->header_bytes + lane * size;
    for (size_t tap = 0; tap < self->job.filter_height * self->job.filter_width;
         tap++, to += pack->lanes * size) {
        if (weights == NN_NUMBER_F32)
            *(float *)to = ((const float *)pack->filter.data)[weight_index(pack, channel, tap)];
        else if (weights == NN_NUMBER_F16)
            *(uint16_t *)to =
                ((const uint16_t *)pack->filter.data)[weight_index(pack, channel, tap)];
        else
            *(int16_t *)to = (int16_t)centered_weight(pack, channel, tap);
    }
    pack_header(pack, channel, block, lane, 0);
}

/* A tensor's range is set by a few outliers, so most blocks can do without the offset. */
static int32_t offset_of_block(const packer *pack, size_t first) {
    const nn_depthwise_job *job = &pack->planned->job;
    size_t end = job->weight_offset ? nn_min(first + pack->lanes, job->channels) : 0;
    for (size_t channel = first; channel < end; channel++)
        for (size_t tap = 0; tap < job->filter_height * job->filter_width; tap++) {
            int32_t weight = centered_weight(pack, (uint32_t)channel, tap);
            if (weight < INT8_MIN || weight > INT8_MAX) return job->weight_offset;
        }
    return 0;
}

/* The kernel multiplies inputs with their zero point still in them, so the bias takes it out. */
static void pack_zipped_lane(const packer *pack, uint32_t channel, char *block, size_t byte) {
    const nn_depthwise_layer *self = pack->planned;
    size_t width = self->job.filter_width, zipped = self->kernel->zipped_lines;
    size_t tap_bytes = pack->lanes * WORD_BYTES, group_bytes = (width + 1) * tap_bytes;
    /* Of each 16 bytes, zipping sends the first four to the first vector, and so on. */
    size_t lane = byte % 16 / 4 * nn_max(pack->lanes / 4, 4) + byte / 16 * 4 + byte % 4;
    int8_t *weights = (int8_t *)block + pack->header_bytes + lane * WORD_BYTES;
    uint32_t sum = 0;
    for (size_t row = 0; row < self->job.filter_height; row++) {
        int8_t *to = weights + row / zipped * group_bytes + row % zipped;
        for (size_t column = 0; column < width; column++, to += tap_bytes) {
            int32_t weight = centered_weight(pack, channel, row * width + column);
            *to = (int8_t)(weight - pack->offset);
            sum += (uint32_t)weight;
        }
        *to = (int8_t)pack->offset;
    }
    uint32_t zero_point = self->job.input_bytes.zero_point;
    if (self->kernel->input == NN_NUMBER_I8) zero_point -= 0x80;
    pack_header(pack, channel, block, lane, zero_point * sum);
}

const nn_recipe *nn_depthwise_recipe(nn_graph *graph, const nn_depthwise_layer *self) {
    const nn_layer *layer = &self->layer;
    if (!nn_layer_has_constant_weights(layer)) return NULL;
    nn_recipe *recipe = nn_recipe_create(graph, nn_pack_depthwise_layer, self, self->weight_bytes,
                                         layer->sources, NN_LAYER_SOURCES);
    NN_NOTE(graph, recipe, (uintptr_t)self->kernel, self->job.filter_height, self->job.filter_width,
            self->job.channels, layer->channel_stride, layer->column_stride,
            (uintptr_t)self->job.weight_offset, self->job.input_bytes.zero_point,
            (uintptr_t)layer->input.type, nn_float_bits(layer->input.scale),
            nn_float_bits(layer->output.scale));
    return recipe;
}

void nn_pack_depthwise_layer(const void *context, const void *const *sources, void *weights) {
    const nn_depthwise_layer *self = context;
    packer pack = {self, self->layer.filter, self->layer.bias, self->kernel->lanes,
                   header_bytes(self)};
    pack.filter.data = (void *)sources[NN_SOURCE_FILTER];
    pack.bias.data = (void *)sources[NN_SOURCE_BIAS];
    size_t channels = self->job.channels, block_bytes = nn_depthwise_block_bytes(self);
    bool zips = is_zipped(self->kernel);
    memset(weights, 0, self->weight_bytes);
    for (size_t i = 0; i < (zips ? nn_max(channels, pack.lanes) : channels); i++) {
        if (zips && i % pack.lanes == 0) pack.offset = offset_of_block(&pack, i);
        (zips ? pack_zipped_lane : pack_lane)(&pack, (uint32_t)(i % channels),
                                              (char *)weights + i / pack.lanes * block_bytes,
                                              i % pack.lanes);
    }
}
