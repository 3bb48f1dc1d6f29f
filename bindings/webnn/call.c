#include "bindings/webnn/call.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/ops/elements.h"
#include "runtime/ops/integers.h"

json_object *webnn_argument(const webnn_call *call, const char *name) {
    return json_object_object_get(call->arguments, name);
}

static json_object *required(const webnn_call *call, const char *name) {
    json_object *argument = webnn_argument(call, name);
    if (!argument) WEBNN_REFUSE(call, "%s is missing", name);
    return argument;
}

static int32_t read_integer(const webnn_call *call, const char *name, json_object *number,
                            int32_t least) {
    int64_t value = json_object_get_int64(number);
    if (!json_object_is_type(number, json_type_int) || value < least || value > INT32_MAX)
        WEBNN_REFUSE(call, "%s takes integers from %d to %d, not %s", name, least, INT32_MAX,
                     json_object_to_json_string(number));
    return (int32_t)value;
}

nb_value *webnn_operand_with_id(const webnn_call *call, int64_t id) {
    if (id < 0 || id >= call->operands.count) WEBNN_REFUSE(call, "no operand is %" PRId64, id);
    return call->operands.items[id];
}

nb_value *webnn_operand(const webnn_call *call, const char *name) {
    json_object *id = webnn_argument(call, name);
    return id ? webnn_operand_with_id(call, read_integer(call, name, id, 0)) : NULL;
}

nb_values webnn_operands(const webnn_call *call, const char *name) {
    json_object *given = webnn_argument(call, name);
    bool is_list = json_object_is_type(given, json_type_array);
    nb_values operands = nb_new_values(
        call->graph, is_list ? (uint32_t)json_object_array_length(given) : given != NULL);
    for (uint32_t i = 0; i < operands.count; i++) {
        json_object *id = is_list ? json_object_array_get_idx(given, i) : given;
        operands.items[i] = webnn_operand_with_id(call, read_integer(call, name, id, 0));
    }
    return operands;
}

nb_value *webnn_operand_shaped(const webnn_call *call, const char *name, nn_shape shape) {
    nb_value *operand = webnn_operand(call, name);
    if (operand && !nn_shape_satisfies(&operand->tensor.shape, &shape))
        WEBNN_REFUSE(call, "%s must have the shape %s, not %s", name, nn_shape_text(&shape).text,
                     nn_shape_text(&operand->tensor.shape).text);
    return operand;
}

bool webnn_flag(const webnn_call *call, const char *name, bool otherwise) {
    json_object *flag = webnn_argument(call, name);
    return flag ? json_object_get_boolean(flag) : otherwise;
}

int32_t webnn_integer(const webnn_call *call, const char *name) {
    return read_integer(call, name, required(call, name), 1);
}

int32_t webnn_integer_or(const webnn_call *call, const char *name, int32_t otherwise) {
    json_object *number = webnn_argument(call, name);
    return number ? read_integer(call, name, number, INT32_MIN) : otherwise;
}

static int32_t checked_axis(const webnn_call *call, const nb_value *of, int32_t axis) {
    return (int32_t)nb_axis(call->graph, axis, of->tensor.shape.rank);
}

int32_t webnn_axis(const webnn_call *call, const nb_value *of, int32_t otherwise) {
    json_object *axis = otherwise < 0 ? required(call, "axis") : webnn_argument(call, "axis");
    return checked_axis(call, of, axis ? read_integer(call, "axis", axis, 0) : otherwise);
}

float webnn_real(const webnn_call *call, const char *name, const nb_value *like, double otherwise) {
    json_object *given = webnn_argument(call, name);
    double number = given ? json_object_get_double(given) : otherwise;
    return (float)nn_load(&nb_number(call->graph, like, number)->tensor, 0);
}

/* The specification's text rounds a fraction to even, but its conformance tests drop it. */
static nn_integer whole_part(json_object *number) {
    if (json_object_is_type(number, json_type_int)) {
        int64_t low = json_object_get_int64(number);
        return low < 0 ? (nn_integer)low : (nn_integer)json_object_get_uint64(number);
    }
    double real = json_object_get_double(number);
    return isnan(real) ? 0 : (nn_integer)fmin(fmax(real, -0x1p64), 0x1p64);
}

nb_value *webnn_number(const webnn_call *call, const char *name, int32_t code) {
    json_object *given = webnn_argument(call, name);
    if (!given) return NULL;
    nb_value *number =
        nb_number(call->graph, nb_of_type(call->graph, code), json_object_get_double(given));
    const nn_tensor *tensor = &number->tensor;
    if (nn_type(code)->is_float) return number;
    nn_integer whole = whole_part(given);
    nn_integer lowest = nn_lowest_integer(tensor), highest = nn_highest_integer(tensor);
    nn_store_integer(tensor, 0, whole < lowest ? lowest : whole > highest ? highest : whole);
    return number;
}

int webnn_find_word(const webnn_call *call, json_object *word, const char *const *words) {
    if (!word) return 0;
    for (int i = 0; words[i]; i++)
        if (strcmp(words[i], json_object_get_string(word)) == 0) return i;
    WEBNN_REFUSE(call, "%s is not one of the choices", json_object_to_json_string(word));
}

const webnn_type *webnn_data_type(const webnn_call *call, const char *name) {
    json_object *word = required(call, name);
    for (const webnn_type *type = webnn_all_types; type->name; type++)
        if (strcmp(type->name, json_object_get_string(word)) == 0) return type;
    WEBNN_REFUSE(call, "%s is not a data type", json_object_to_json_string(word));
}

json_object *webnn_list(const webnn_call *call, const char *name, uint32_t *count) {
    json_object *list = required(call, name);
    if (!json_object_is_type(list, json_type_array)) WEBNN_REFUSE(call, "%s is not a list", name);
    *count = (uint32_t)json_object_array_length(list);
    return list;
}

json_object *webnn_list_of(const webnn_call *call, const char *name, uint32_t count) {
    uint32_t given;
    json_object *list = webnn_list(call, name, &given);
    if (given != count) WEBNN_REFUSE(call, "%s must have %u items, not %u", name, count, given);
    return list;
}

int32_t *webnn_integers_or_least(const webnn_call *call, const char *name, uint32_t count,
                                 int32_t least) {
    json_object *list = webnn_argument(call, name) ? webnn_list_of(call, name, count) : NULL;
    int32_t *numbers = nb_allocate(call->graph->session, count, sizeof *numbers);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] =
            list ? read_integer(call, name, json_object_array_get_idx(list, i), least) : least;
    return numbers;
}

int32_t *webnn_integers(const webnn_call *call, const char *name, uint32_t count, int32_t least) {
    required(call, name);
    return webnn_integers_or_least(call, name, count, least);
}

nb_value *webnn_axes(const webnn_call *call, const nb_value *of, uint32_t first) {
    uint32_t rank = of->tensor.shape.rank, count = first < rank ? rank - first : 0, named = 0;
    bool is_given = webnn_argument(call, "axes") && webnn_list(call, "axes", &count);
    int32_t *axes = webnn_integers_or_least(call, "axes", count, 0);
    for (uint32_t i = 0; i < count; i++) {
        axes[i] = is_given ? checked_axis(call, of, axes[i]) : (int32_t)(first + i);
        if (named & 1U << axes[i]) WEBNN_REFUSE(call, "axes has %d twice", axes[i]);
        named |= 1U << axes[i];
    }
    return nb_int_list(call->graph, count, axes);
}

nn_shape webnn_shape(const webnn_call *call, const char *name, const webnn_type *type) {
    nn_shape shape = {0};
    webnn_list(call, name, &shape.rank);
    if (shape.rank > WEBNN_MAX_RANK)
        WEBNN_REFUSE(call, "%s has %u dimensions, and the limit is %d", name, shape.rank,
                     WEBNN_MAX_RANK);
    const int32_t *sizes = webnn_integers(call, name, shape.rank, 1);
    for (uint32_t axis = 0; axis < shape.rank; axis++) shape.dims[axis] = (uint32_t)sizes[axis];
    nb_session *session = call->graph->session;
    nb_check(session, webnn_check_shape(type, &shape, &session->error));
    return shape;
}
