/* Checks a model as a whole and orders its operations. */
#include <stdlib.h>
#include <string.h>

#include "runtime/model/model.h"
#include "runtime/model/scratch.h"
#include "runtime/model/signature.h"

#define BAD_DATA(error, ...) nn_fail(error, ANEURALNETWORKS_BAD_DATA, __VA_ARGS__)

/* Fills `writers` with one more than the index of the operation that writes each operand. */
static int find_writers(const nn_model *model, uint32_t *writers, nn_error *error) {
    for (uint32_t i = 0; i < model->operation_count; i++) {
        const nn_operation *operation = &model->operations[i];
        for (uint32_t j = 0; j < operation->outputs.count; j++) {
            uint32_t index = operation->outputs.items[j];
            nn_lifetime lifetime = model->operands[index].lifetime;
            if (lifetime != NN_TEMPORARY && lifetime != NN_MODEL_OUTPUT)
                return BAD_DATA(error, "operation %u (%s) writes operand %u, which is %s", i,
                                operation->definition->name, index,
                                lifetime == NN_MODEL_INPUT ? "a model input" : "a constant");
            if (writers[index])
                return BAD_DATA(error, "operand %u is written twice, by operations %u and %u",
                                index, writers[index] - 1, i);
            writers[index] = i + 1;
        }
    }
    return 0;
}

static int check_outputs(const nn_model *model, const uint32_t *writers, nn_error *error) {
    if (!model->outputs.count) return BAD_DATA(error, "the model has no output");
    for (uint32_t i = 0; i < model->outputs.count; i++) {
        uint32_t index = model->outputs.items[i];
        bool passes_through = model->operands[index].lifetime == NN_MODEL_INPUT;
        if (passes_through ? model->operation_count : !writers[index])
            return BAD_DATA(error, "no operation writes output %u (operand %u)", i, index);
    }
    return 0;
}

static int check_operation(const nn_model *model, const nn_operation *operation,
                           const uint32_t *writers, nn_scratch_pool *pool, nn_error *error) {
    uint32_t count = operation->inputs.count + operation->outputs.count;
    nn_tensor *room = nn_scratch_take(pool, count, sizeof *room, error);
    if (!room) return error->code;
    nn_call call = nn_model_call(model, operation, room, error);
    bool has_subgraph = false;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = operation->inputs.items[i];
        nn_lifetime lifetime = model->operands[index].lifetime;
        NN_REQUIRE(
            &call, writers[index] || (lifetime != NN_TEMPORARY && lifetime != NN_MODEL_OUTPUT),
            &room[i],
            "is operand %u, which has no value, is no model input and is written by no operation",
            index);
        NN_REQUIRE(&call, lifetime != NN_NO_VALUE || nn_input_may_be_omitted(&call, i), &room[i],
                   "cannot be omitted");
        NN_REQUIRE(&call,
                   room[i].omitted || room[i].channels || !nn_type(room[i].type)->is_per_channel,
                   &room[i], "has not been given its scales");
        has_subgraph |= lifetime == NN_SUBGRAPH;
    }
    /* Referenced models may have been set since the operation was added. */
    return has_subgraph ? nn_match_signature(&call) : 0;
}

/* Keeps the order of addition wherever that already puts writers before readers. */
static int sort_operations(const nn_model *model, const uint32_t *writers, uint32_t *order,
                           nn_scratch_pool *pool, nn_error *error) {
    enum { UNSEEN, WAITING, PLACED };
    struct {
        uint32_t state, next_input;
    } *visits = nn_scratch_take(pool, model->operation_count, sizeof *visits, error);
    uint32_t *stack = nn_scratch_take(pool, model->operation_count, sizeof *stack, error);
    if (!visits || !stack) return error->code;
    uint32_t placed = 0, depth = 0;
    for (uint32_t root = 0; root < model->operation_count; root++) {
        if (visits[root].state == UNSEEN) stack[depth++] = root;
        while (depth) {
            uint32_t current = stack[depth - 1];
            const nn_index_list *inputs = &model->operations[current].inputs;
            visits[current].state = WAITING;
            if (visits[current].next_input == inputs->count) {
                visits[current].state = PLACED;
                order[placed++] = stack[--depth];
                continue;
            }
            uint32_t writer = writers[inputs->items[visits[current].next_input++]];
            if (!writer || visits[writer - 1].state == PLACED) continue;
            if (visits[writer - 1].state == WAITING)
                return BAD_DATA(error, "operation %u (%s) depends on its own result", current,
                                model->operations[current].definition->name);
            stack[depth++] = writer - 1;
        }
    }
    return 0;
}

/* The one place where operations that no output depends on are dropped, with their constants. */
static int keep_needed(nn_model *model, nn_index_list *order, nn_scratch_pool *pool,
                       nn_error *error) {
    bool *is_needed = nn_scratch_take(pool, model->operand_count, sizeof *is_needed, error);
    if (!is_needed) return error->code;
    for (uint32_t i = 0; i < model->outputs.count; i++) is_needed[model->outputs.items[i]] = true;
    uint32_t first = order->count;
    for (uint32_t i = order->count; i--;) {
        const nn_operation *operation = &model->operations[order->items[i]];
        bool matters = false;
        for (uint32_t j = 0; j < operation->outputs.count; j++)
            matters |= is_needed[operation->outputs.items[j]];
        if (!matters) continue;
        for (uint32_t j = 0; j < operation->inputs.count; j++)
            is_needed[operation->inputs.items[j]] = true;
        order->items[--first] = order->items[i];
    }
    order->count -= first;
    memmove(order->items, order->items + first, order->count * sizeof *order->items);
    for (uint32_t i = 0; i < model->operand_count; i++)
        if (!is_needed[i] && model->operands[i].lifetime >= NN_CONSTANT)
            NN_TRY(nn_model_copy_value(model, i, NULL, 0, error));
    return 0;
}

static int check_and_sort(const nn_model *model, uint32_t *order, nn_scratch_pool *pool,
                          nn_error *error) {
    uint32_t *writers = nn_scratch_take(pool, model->operand_count, sizeof *writers, error);
    if (!writers) return error->code;
    NN_TRY(find_writers(model, writers, error));
    NN_TRY(check_outputs(model, writers, error));
    nn_scratch_pool calls = {0};
    int result = 0;
    for (uint32_t i = 0; i < model->operation_count && !result; i++) {
        if (check_operation(model, &model->operations[i], writers, &calls, error))
            result = nn_add_context(error, "operation %u", i);
        nn_scratch_reset(&calls);
    }
    nn_scratch_free(&calls);
    return result ? result : sort_operations(model, writers, order, pool, error);
}

static int check_admitted_operation(const nn_model *model, const nn_operation *operation,
                                    nn_tensor *room, nn_error *error) {
    nn_call call = nn_model_call(model, operation, room, error);
    for (uint32_t i = 0; i < call.input_count; i++) {
        const nn_model *referenced = room[i].type == NN_MODEL ? room[i].data : NULL;
        if (referenced && referenced->fault) return nn_repeat_error(error, referenced->fault);
    }
    return model->has_admitted ? nn_match_signature(&call) : 0;
}

/* Holds what `admit` let pass to its whole signature. */
static int check_admitted(nn_model *model, nn_error *error) {
    if (!model->has_admitted && !model->nesting) return 0;
    nn_error fault = {0};
    for (uint32_t i = 0; i < model->operation_count && !fault.code; i++) {
        const nn_operation *operation = &model->operations[i];
        nn_tensor *room = calloc(operation->inputs.count + operation->outputs.count, sizeof *room);
        if (!room) return nn_out_of_memory(error);
        if (check_admitted_operation(model, operation, room, &fault))
            nn_add_context(&fault, "operation %u", i);
        free(room);
    }
    if (!fault.code) return 0;
    if (!model->admit) return nn_repeat_error(error, &fault);
    if (!model->fault) model->fault = malloc(sizeof fault);
    if (!model->fault) return nn_out_of_memory(error);
    *model->fault = fault;
    return 0;
}

int nn_model_finish(nn_model *model, nn_error *error) {
    NN_TRY(nn_model_check_open(model, error));
    nn_index_list order = {calloc(model->operation_count + 1, sizeof(uint32_t)),
                           model->operation_count};
    if (!order.items) return nn_out_of_memory(error);
    nn_scratch_pool pool = {0};
    int result = check_and_sort(model, order.items, &pool, error);
    if (!result) result = check_admitted(model, error);
    if (!result) result = keep_needed(model, &order, &pool, error);
    nn_scratch_free(&pool);
    if (result) {
        free(order.items);
        return result;
    }
    model->order = order;
    model->finished = true;
    return 0;
}
