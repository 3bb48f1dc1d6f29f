#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/ops/elements.h"
#include "runtime/ops/table.h"
#include "runtime/tests/sketch.h"

enum { FIRST_OPERATION_SETTING = 176, MOST_DATA_BYTES = 1 << 16 };

/* The settings of an operation, and of an operand. Zero is the plausible value of each. */
enum {
    FORM,
    ROW,
    INPUT_COUNT,
    OUTPUT_COUNT,
    REPEATS,
    USUAL_RANK,
    USUAL_SIZE,
    USUAL_SCALE,
    OPTIONS
};
enum { SOURCE, TYPE, RANK, DIMENSION, SCALE = DIMENSION + 4, ZERO_POINT, UNKNOWN, VARIANT, VALUES };
enum { ALL_VALUES = VALUES + 4, NOISE, SETTING_COUNT };
enum { USUAL, CONSTANT, INPUT, NO_VALUE, OMITTED_INPUT, EARLIER, SOURCE_COUNT };

typedef struct settings {
    uint8_t of[SETTING_COUNT];
} settings;

#define PICK(table, byte) ((table)[(byte) % NN_COUNT(table)])

/* The operation being decoded. */
typedef struct decoder {
    sketch *graph;
    const uint8_t *edits, *end;
    settings own;
    const nn_type_row *row;
    sketch_operation *operation;
} decoder;

static double number(uint8_t byte, double usual) {
    static const double hostile[] = {
        INT32_MAX, INT32_MIN, INT32_MAX - 1, -INT32_MAX, 1 << 30,    1 << 16, 46341,
        65504,     1 << 20,   1000,          -1000,      255,        256,     0.5,
        0.125,     -0.25,     1e-3,          1e-30,      1e30,       -1e30,   FLT_MAX,
        1e-45,     INFINITY,  -INFINITY,     NAN,        2147483648, 1.5,     1e9};
    if (byte == 0) return usual;
    return byte < 128 ? byte % 16 - 5 : byte < 160 ? byte - 117 : PICK(hostile, byte);
}

static uint32_t dimension(uint8_t byte, uint32_t usual) {
    static const uint32_t sizes[] = {1,  2,  3,  4,   1,    2,       5,         6,         7,
                                     8,  9,  12, 16,  17,   0,       1,         2,         3,
                                     24, 33, 65, 257, 4097, 1 << 16, INT32_MAX, UINT32_MAX};
    return byte ? PICK(sizes, byte) : usual;
}

static float scale(uint8_t byte, float usual) {
    static const float scales[] = {1,      1.f / 128, 1.f / 256, 0.125f, 1.f / 2048, 1.f / 32768,
                                   0.037f, 2.5f,      0,         1e-38f, 1e-45f,     1e-12f,
                                   1e12f,  FLT_MAX,   -1,        NAN,    INFINITY};
    return byte ? PICK(scales, byte) : usual;
}

static bool has_word(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = words; (at = strstr(at, word)); at++)
        if ((at == words || at[-1] == ' ') && (!at[length] || at[length] == ' ')) return true;
    return false;
}

#define CONVOLUTIONS "CONVOLUTION TRANSPOSED_CONVOLUTION INTEGER_CONVOLUTION"

/* Some operations need more coincidences than the fuzzer would find. Values index the tables above.
 */
static settings usual_settings(const decoder *state, const nn_operand_rule *rule) {
    enum { ONE = 4, TWO = 1, THREE = 2, EIGHT = 9, TWELVE = 11, SIXTEEN = 12 };
    enum { OVER_128 = 1, OVER_2048 = 4, MIDDLE = 10, VALUE_0 = 5 };
    static const struct {
        const char *operations, *operands;
        settings usual;
    } hints[] = {
        {"NON_MAX_SUPPRESSION",
         "max_count iou_threshold score_threshold sigma",
         {.of[DIMENSION] = ONE}},
        {"BOX_WITH_NMS_LIMIT", "boxes", {.of[DIMENSION + 1] = SIXTEEN}},
        {"GENERATE_PROPOSALS", "deltas", {.of[DIMENSION + 3] = SIXTEEN}},
        {"QUANTIZED_16BIT_LSTM", "input", {.of[SCALE] = OVER_128, .of[ZERO_POINT] = MIDDLE}},
        {"QUANTIZED_16BIT_LSTM", "cell_state", {.of[SCALE] = OVER_2048}},
        {CONVOLUTIONS, "strides dilations", {.of[DIMENSION] = TWO}},
        {CONVOLUTIONS, "padding_before padding_after output_padding", {.of[DIMENSION] = TWO}},
        {CONVOLUTIONS, "output_sizes input_zero_point", {.of[SOURCE] = NO_VALUE}},
        {CONVOLUTIONS, "output_axis padding", {.of[ALL_VALUES] = VALUE_0}},
        {"RESIZE", "axes sizes", {.of[DIMENSION] = ONE}},
        {"RESIZE", "scales region", {.of[SOURCE] = NO_VALUE}},
        {"RNN_LAYER GRU_LAYER LSTM_LAYER", "factors", {.of[SOURCE] = NO_VALUE}},
        {"RNN_LAYER", "functions", {.of[DIMENSION] = ONE}},
        {"GRU_LAYER", "functions", {.of[DIMENSION] = TWO}},
        {"GRU_LAYER", "sums", {.of[DIMENSION + 2] = TWELVE}},
        {"GRU_LAYER", "weights", {.of[DIMENSION] = EIGHT}},
        {"LSTM_LAYER", "functions", {.of[DIMENSION] = THREE}},
        {"LSTM_LAYER", "sums", {.of[DIMENSION + 2] = SIXTEEN}},
        {"LSTM_LAYER", "weights", {.of[DIMENSION] = SIXTEEN}},
        {"GRU_LAYER LSTM_LAYER", "bias peepholes", {.of[DIMENSION] = TWELVE}},
        {"DEQUANTIZE_BLOCKS", "shape", {.of[DIMENSION] = TWO, .of[ALL_VALUES] = VALUE_0 + 4}},
        {"DEQUANTIZE_BLOCKS", "bits", {.of[ALL_VALUES] = VALUE_0 + 8}},
        {"DEQUANTIZE_BLOCKS", "scales zero_points", {.of[RANK] = 2}},
    };
    for (size_t i = 0; i < NN_COUNT(hints); i++)
        if (has_word(hints[i].operations, state->operation->definition->name) &&
            has_word(hints[i].operands, rule->name))
            return hints[i].usual;
    return (settings){0};
}

static settings operand_settings(const decoder *state, const nn_operand_rule *rule, uint32_t place,
                                 uint32_t places) {
    settings found = usual_settings(state, rule);
    for (const uint8_t *edit = state->edits; edit < state->end; edit += SKETCH_TRIPLE)
        if (edit[0] < FIRST_OPERATION_SETTING && edit[0] % places == place)
            found.of[edit[1] % SETTING_COUNT] = edit[2];
    return found;
}

static const nn_tensor *input_so_far(const decoder *state, uint32_t index) {
    const sketch_operation *operation = state->operation;
    if (index >= operation->input_count) return NULL;
    return &state->graph->operands[operation->inputs[index]].tensor;
}

static int32_t decode_type(const decoder *state, const nn_operand_rule *rule, settings set) {
    size_t count;
    const nn_type_traits *types = nn_declarable_types(&count);
    if (set.of[TYPE] >= 128 || (set.of[TYPE] && rule->type == NN_ANY_TYPE))
        return types[set.of[TYPE] % count].code;
    if (rule->type == NN_ANY_TYPE) return NN_F32;
    return rule->type >= 0 ? rule->type : state->row->types[NN_T - rule->type];
}

static nn_shape decode_shape(const decoder *state, const nn_operand_rule *rule, settings set) {
    uint32_t rank = (state->own.of[USUAL_RANK] + 4) % (NN_MAX_RANK + 1);
    rank = rank < rule->rank.least ? rule->rank.least : rank;
    rank = rank > rule->rank.most ? rule->rank.most : rank;
    nn_shape shape = {set.of[RANK] ? set.of[RANK] % (NN_MAX_RANK + 1) : rank};
    uint32_t usual = dimension(state->own.of[USUAL_SIZE], 4);
    bool holds_pairs = strstr(rule->name, "paddings") || strstr(rule->name, "image");
    for (uint32_t axis = 0; axis < shape.rank; axis++) {
        uint32_t size = holds_pairs && axis == 1 ? 2 : axis < 4 ? usual : 1;
        shape.dims[axis] = dimension(set.of[DIMENSION + axis % 4], size);
    }
    return shape;
}

static void decode_quantization(const decoder *state, const nn_operand_rule *rule, settings set,
                                nn_tensor *tensor) {
    static const int32_t zero_points[] = {128, -128, 0, 127, 255, 3, -7, 32768, 65535, INT32_MIN};
    const nn_type_traits *type = nn_type(tensor->type);
    const nn_tensor *first = input_so_far(state, 0), *second = input_so_far(state, 1);
    if (type->is_quantized && !type->is_per_channel) {
        bool like_first = first && first->type == tensor->type;
        tensor->scale = like_first ? first->scale : scale(state->own.of[USUAL_SCALE], 0.125f);
        tensor->zero_point = like_first ? first->zero_point : 0;
    } else if (!type->is_float && second && strstr(rule->name, "bias")) {
        tensor->scale = first->scale * second->scale;
    }
    tensor->scale = scale(set.of[SCALE], tensor->scale);
    if (set.of[ZERO_POINT]) tensor->zero_point = PICK(zero_points, set.of[ZERO_POINT]);
}

static void decode_values(sketch_operand *operand, settings set) {
    nn_tensor *tensor = &operand->tensor;
    operand->bytes = nn_tensor_bytes(tensor);
    if (operand->bytes > MOST_DATA_BYTES) operand->bytes = MOST_DATA_BYTES;
    tensor->data = malloc(operand->bytes);
    const nn_type_traits *type = nn_type(tensor->type);
    bool is_flag = tensor->type == NN_SCALAR_BOOL;
    uint32_t noise = set.of[NOISE];
    for (size_t i = 0; i < operand->bytes / type->size; i++) {
        noise = noise * 1103515245 + 12345;
        uint8_t all = set.of[NOISE] ? (noise >> 16) % (set.of[NOISE] + 1) : set.of[ALL_VALUES];
        nn_store_raw(tensor, i, number(i < 4 ? set.of[VALUES + i] : 0, number(all, !is_flag)));
    }
    /* Arbitrary bytes reach what numbers do not, such as a bool of 2 or a signalling NaN. */
    for (size_t i = 0; set.of[NOISE] >= 240 && i < operand->bytes; i++) {
        noise = noise * 1103515245 + 12345;
        ((uint8_t *)tensor->data)[i] = noise >> 16;
    }
}

static sketch_operand *add_operand(const decoder *state, const nn_operand_rule *rule,
                                   settings set) {
    sketch_operand *operand = &state->graph->operands[state->graph->operand_count++];
    *operand = (sketch_operand){{decode_type(state, rule, set)}, .variant = set.of[VARIANT]};
    decode_quantization(state, rule, set, &operand->tensor);
    return operand;
}

/* The latest operand of this type, after skipping some; results alone unless `any_kind`. */
static bool find_earlier(const sketch *graph, int32_t type, uint32_t skip, bool any_kind,
                         uint32_t *index) {
    for (*index = graph->operand_count; (*index)-- > 0;) {
        const sketch_operand *operand = &graph->operands[*index];
        if (operand->tensor.type == type && (any_kind || operand->lifetime == NN_TEMPORARY) &&
            skip-- == 0)
            return true;
    }
    return false;
}

static uint32_t decode_input(const decoder *state, const nn_operand_rule *rule, settings set) {
    sketch *graph = state->graph;
    bool is_first = state->operation->input_count == 0;
    uint32_t source = set.of[SOURCE] % SOURCE_COUNT, index;
    if (((source == USUAL && is_first) || source == EARLIER) &&
        find_earlier(graph, decode_type(state, rule, set), set.of[SOURCE] / SOURCE_COUNT % 8,
                     source == EARLIER, &index)) {
        graph->operands[index].is_read = true;
        return index;
    }
    sketch_operand *operand = add_operand(state, rule, set);
    if (nn_type(operand->tensor.type)->is_tensor)
        operand->tensor.shape = decode_shape(state, rule, set);
    bool is_input = source == INPUT || source == OMITTED_INPUT || (source == USUAL && is_first);
    operand->lifetime = is_input ? NN_MODEL_INPUT : source == NO_VALUE ? NN_NO_VALUE : NN_CONSTANT;
    operand->tensor.omitted = source == OMITTED_INPUT;
    operand->unknown_dimensions = set.of[UNKNOWN];
    if (operand->tensor.type == NN_MODEL)
        operand->lifetime = NN_SUBGRAPH;
    else
        decode_values(operand, set);
    return graph->operand_count - 1;
}

static uint32_t decode_output(const decoder *state, const nn_operand_rule *rule, settings set) {
    sketch_operand *operand = add_operand(state, rule, set);
    operand->stays_visible = set.of[SOURCE] % 2;
    if (set.of[RANK]) operand->tensor.shape = decode_shape(state, rule, set);
    return state->graph->operand_count - 1;
}

/* Lists a rule for each operand: repeated ones several times, and without the last `dropped`. */
static uint32_t expand_rules(nn_operand_rules rules, uint32_t repeats, uint32_t dropped,
                             const nn_operand_rule **list) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < rules.count; i++) {
        uint32_t times = rules.items[i].flags & NN_REPEATED ? repeats : 1;
        while (times-- > 0 && count < SKETCH_MOST_LISTED) list[count++] = &rules.items[i];
    }
    return count ? count - dropped % count : 0;
}

static void decode_options(sketch *graph, uint8_t bits) {
    graph->extended |= bits & 1;
    graph->relaxed |= bits >> 1 & 1;
    graph->low_power |= bits >> 2 & 1;
    graph->misaligned |= bits >> 3 & 1;
    graph->threads = 1 + (bits >> 4 & 1);
    graph->precision = (bits >> 5) % 3;
}

static void decode_operation(sketch *graph, const uint8_t *marker, const uint8_t *end) {
    static const nn_type_row no_row = {{NN_F32, NN_F32, NN_F32, NN_F32, NN_F32}};
    decoder state = {graph, marker + SKETCH_TRIPLE, end, .own.of[ROW] = marker[1],
                     .operation = &graph->operations[graph->operation_count++]};
    for (const uint8_t *edit = state.edits; edit < end; edit += SKETCH_TRIPLE)
        if (edit[0] >= FIRST_OPERATION_SETTING) state.own.of[edit[1] % (OPTIONS + 1)] = edit[2];
    decode_options(graph, state.own.of[OPTIONS]);

    size_t table_size;
    const nn_definition *const *table = nn_operations(&table_size);
    sketch_operation *operation = state.operation;
    *operation = (sketch_operation){table[marker[2] % table_size], marker[2] % table_size};
    const nn_definition *definition = operation->definition;
    const nn_form *form = &definition->forms.items[state.own.of[FORM] % definition->forms.count];
    operation->row_index = form->types.count ? state.own.of[ROW] % form->types.count : 0;
    state.row = form->types.count ? &form->types.items[operation->row_index] : &no_row;
    graph->extended |= state.row->extended;

    const nn_operand_rule *inputs[SKETCH_MOST_LISTED], *outputs[SKETCH_MOST_LISTED];
    uint32_t repeats = 1 + state.own.of[REPEATS] % 4;
    uint32_t input_count = expand_rules(form->inputs, repeats, state.own.of[INPUT_COUNT], inputs);
    uint32_t output_count =
        expand_rules(form->outputs, repeats, state.own.of[OUTPUT_COUNT], outputs);
    uint32_t places = input_count + output_count;
    for (uint32_t i = 0; i < input_count; i++) {
        operation->inputs[i] =
            decode_input(&state, inputs[i], operand_settings(&state, inputs[i], i, places));
        operation->input_count++;
    }
    for (uint32_t i = 0; i < output_count; i++)
        operation->outputs[operation->output_count++] = decode_output(
            &state, outputs[i], operand_settings(&state, outputs[i], input_count + i, places));
}

void sketch_decode(sketch *graph, const uint8_t *data, size_t size) {
    const uint8_t *end = data + size / SKETCH_TRIPLE * SKETCH_TRIPLE;
    for (const uint8_t *marker = data, *next; marker < end; marker = next) {
        for (next = marker + SKETCH_TRIPLE; next < end && next[0] < SKETCH_FIRST_MARKER;)
            next += SKETCH_TRIPLE;
        if (graph->operation_count < SKETCH_MOST_OPERATIONS) decode_operation(graph, marker, next);
    }
}

void sketch_clear(sketch *graph) {
    for (uint32_t i = 0; i < graph->operand_count; i++) free(graph->operands[i].tensor.data);
    size_t lists = offsetof(sketch, operand_count);
    memset((char *)graph + lists, 0, sizeof *graph - lists);
}
