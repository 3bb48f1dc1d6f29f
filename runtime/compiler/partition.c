#include "runtime/compiler/partition.h"

#include "runtime/model/signature.h"

enum { NO_SLOT = UINT32_MAX };

typedef struct operand_facts {
    uint32_t stage;           /* Of its writer. */
    uint32_t earliest_reader; /* That reader's stage. */
    uint32_t latest_reader;
    uint32_t latest_port, port_stage;
    bool is_constant; /* It follows from constants alone. */
    bool is_foldable; /* It follows from constants and its own stage's shapes. */
    bool is_written, must_fold, leaves_stage;
    bool decides_shapes, is_read_first; /* For find_postponed. */
} operand_facts;

typedef struct operation_facts {
    uint32_t stage;
    bool is_constant, must_fold, is_postponed;
} operation_facts;

/* Planned stages have even numbers and dynamic ones odd; empty ones are dropped at the end. */
typedef struct cutter {
    const nn_model *model;
    operand_facts *operands;
    operation_facts *operations; /* In the model's order of execution. */
    uint32_t stage_count;
    nn_partition *partition;
    bool first_cut_is_for_a_cache;
} cutter;

static const nn_operation *operation_at(const cutter *cut, uint32_t position) {
    return &cut->model->operations[cut->model->order.items[position]];
}

static nn_call signature_of(const cutter *cut, const nn_operation *operation) {
    return (nn_call){operation->definition, operation->form, .input_count = operation->inputs.count,
                     .extended = cut->model->extended};
}

static uint32_t flags_of(const cutter *cut, const nn_operation *operation, uint32_t input) {
    nn_call call = signature_of(cut, operation);
    int32_t type = cut->model->operands[operation->inputs.items[input]].tensor.type;
    return nn_input_rule(&call, input)->flags | (nn_type(type)->is_tensor ? 0 : NN_STEERS);
}

static void find_constants(cutter *cut) {
    const nn_model *model = cut->model;
    for (uint32_t i = 0; i < model->operand_count; i++) {
        cut->operands[i].is_constant = model->operands[i].lifetime >= NN_CONSTANT;
        cut->operands[i].earliest_reader = UINT32_MAX;
    }
}

static void number_stages(cutter *cut) {
    uint32_t stage = 0;
    for (uint32_t i = 0; i < cut->model->order.count; i++) {
        const nn_operation *operation = operation_at(cut, i);
        bool is_dynamic = operation->definition->shapes_depend_on_data, needs_cut = false;
        bool is_constant = !is_dynamic && !operation->definition->is_random;
        bool is_foldable = is_constant;
        for (uint32_t j = 0; j < operation->inputs.count; j++) {
            const operand_facts *input = &cut->operands[operation->inputs.items[j]];
            uint32_t flags = flags_of(cut, operation, j);
            bool is_local = input->is_written && input->stage == stage;
            bool is_known = input->is_constant || (is_local && input->is_foldable);
            needs_cut |= flags & NN_STEERS && is_local && !is_known;
            is_constant &= input->is_constant;
            is_foldable &= is_known || flags & NN_SHAPE_ONLY;
        }
        cut->first_cut_is_for_a_cache |=
            !stage && needs_cut && operation->definition->code == NNAPID_UPDATE_CACHE;
        if (is_dynamic || needs_cut) stage += 2;
        cut->operations[i].stage = is_dynamic ? stage - 1 : stage;
        cut->operations[i].is_constant = is_constant;
        for (uint32_t j = 0; j < operation->outputs.count; j++) {
            operand_facts *output = &cut->operands[operation->outputs.items[j]];
            output->stage = cut->operations[i].stage;
            output->is_written = true;
            output->is_constant = is_constant;
            output->is_foldable = is_foldable;
        }
    }
    cut->stage_count = stage + 1;
}

/* Marks the first stage's operations that the second could do as well. */
static void find_postponed(cutter *cut) {
    for (uint32_t i = cut->model->order.count; i--;) {
        const nn_operation *operation = operation_at(cut, i);
        operation_facts *facts = &cut->operations[i];
        bool stays = false, folds = false;
        for (uint32_t j = 0; j < operation->outputs.count; j++) {
            const operand_facts *output = &cut->operands[operation->outputs.items[j]];
            stays |= output->is_read_first || (output->decides_shapes && !output->is_foldable);
            folds |= output->decides_shapes && output->is_foldable;
        }
        facts->is_postponed = !facts->stage && !facts->is_constant && !stays;
        for (uint32_t j = 0; j < operation->inputs.count; j++) {
            operand_facts *input = &cut->operands[operation->inputs.items[j]];
            uint32_t flags = flags_of(cut, operation, j);
            input->decides_shapes |= flags & NN_STEERS || (folds && !(flags & NN_SHAPE_ONLY));
            input->is_read_first |= !facts->stage && !facts->is_postponed;
        }
    }
}

/* A cache's capacity seldom changes, but it comes from a mask whose shape changes with each token.
 * The first stage is therefore planned for every run, and should do no more than find the capacity.
 * That is unless the rest would take the mask along into the second. */
static void shorten_first_stage(cutter *cut) {
    find_postponed(cut);
    for (uint32_t i = 0; i < cut->model->order.count; i++) {
        const nn_operation *operation = operation_at(cut, i);
        for (uint32_t j = 0; cut->operations[i].is_postponed && j < operation->inputs.count; j++) {
            const operand_facts *input = &cut->operands[operation->inputs.items[j]];
            if (input->is_read_first && !input->is_written && !input->is_constant) return;
        }
    }
    for (uint32_t i = 0; i < cut->model->order.count; i++) {
        if (!cut->operations[i].is_postponed) continue;
        const nn_operation *operation = operation_at(cut, i);
        cut->operations[i].stage = 2;
        for (uint32_t j = 0; j < operation->outputs.count; j++)
            cut->operands[operation->outputs.items[j]].stage = 2;
    }
}

/* Moves operations on constants to their first reader's stage, where their results can be packed,
 * and marks those that shapes depend on. */
static void place_constants(cutter *cut) {
    for (uint32_t i = cut->model->order.count; i--;) {
        const nn_operation *operation = operation_at(cut, i);
        operation_facts *facts = &cut->operations[i];
        uint32_t earliest = cut->stage_count - 1;
        for (uint32_t j = 0; j < operation->outputs.count; j++) {
            const operand_facts *output = &cut->operands[operation->outputs.items[j]];
            if (output->earliest_reader < earliest) earliest = output->earliest_reader;
            facts->must_fold |= output->must_fold;
        }
        if (facts->is_constant) facts->stage = earliest & ~1U;
        for (uint32_t j = 0; j < operation->outputs.count; j++)
            cut->operands[operation->outputs.items[j]].stage = facts->stage;
        for (uint32_t j = 0; j < operation->inputs.count; j++) {
            operand_facts *input = &cut->operands[operation->inputs.items[j]];
            uint32_t flags = flags_of(cut, operation, j);
            if (facts->stage < input->earliest_reader) input->earliest_reader = facts->stage;
            if (input->is_constant || input->stage == facts->stage)
                input->must_fold |=
                    flags & NN_STEERS || (facts->must_fold && !(flags & NN_SHAPE_ONLY));
        }
    }
}

static uint32_t slot_of(const cutter *cut, uint32_t operand) {
    uint32_t *slot = &cut->partition->slots[operand];
    if (*slot == NO_SLOT) *slot = cut->partition->slot_count++;
    return *slot;
}

static void add_input_ports(const cutter *cut, nn_stage *stage, uint32_t number,
                            nn_stage_operation entry) {
    nn_call call = signature_of(cut, entry.operation);
    for (uint32_t j = 0; j < call.input_count; j++) {
        uint32_t operand = entry.operation->inputs.items[j],
                 flags = flags_of(cut, entry.operation, j);
        operand_facts *input = &cut->operands[operand];
        if (input->is_written ? input->stage == number : input->is_constant) continue;
        input->leaves_stage = true;
        input->latest_reader = number;
        uint32_t slot = slot_of(cut, operand);
        if (stage->is_dynamic) continue;
        if (input->port_stage != number + 1) {
            input->port_stage = number + 1;
            input->latest_port = stage->input_count++;
            stage->inputs[input->latest_port] = (nn_port){operand, slot};
        }
        nn_port *port = &stage->inputs[input->latest_port];
        port->steers |= flags & NN_STEERS || (entry.must_fold && !(flags & NN_SHAPE_ONLY));
        port->required |= !nn_input_may_be_omitted(&call, j);
    }
}

static void add_output_ports(const cutter *cut, nn_stage *stage, const nn_operation *operation) {
    for (uint32_t j = 0; j < operation->outputs.count; j++) {
        uint32_t operand = operation->outputs.items[j];
        if (stage->is_dynamic)
            slot_of(cut, operand);
        else if (cut->operands[operand].leaves_stage ||
                 cut->model->operands[operand].lifetime == NN_MODEL_OUTPUT)
            stage->outputs[stage->output_count++] = (nn_port){operand, slot_of(cut, operand)};
    }
}

static int gather_operations(const cutter *cut, nn_stage *stages, nn_scratch_pool *memory,
                             nn_error *error) {
    for (uint32_t i = 0; i < cut->model->order.count; i++) {
        nn_stage *stage = &stages[cut->operations[i].stage];
        stage->operation_count++;
        stage->input_count += operation_at(cut, i)->inputs.count;
        stage->output_count += operation_at(cut, i)->outputs.count;
    }
    for (uint32_t i = 0; i < cut->stage_count; i++) {
        nn_stage room = stages[i];
        size_t ports = (size_t)room.input_count + room.output_count;
        stages[i] = (nn_stage){.is_dynamic = i % 2};
        stages[i].operations =
            nn_scratch_take(memory, room.operation_count, sizeof *room.operations, error);
        stages[i].inputs = nn_scratch_take(memory, ports, sizeof *room.inputs, error);
        if (!stages[i].operations || !stages[i].inputs) return error->code;
        stages[i].outputs = stages[i].inputs + room.input_count;
    }
    for (uint32_t i = 0; i < cut->model->order.count; i++) {
        nn_stage *stage = &stages[cut->operations[i].stage];
        stage->operations[stage->operation_count++] =
            (nn_stage_operation){operation_at(cut, i), cut->operations[i].must_fold};
    }
    return 0;
}

static int build_stages(const cutter *cut, nn_scratch_pool *memory, nn_error *error) {
    const nn_model *model = cut->model;
    nn_partition *partition = cut->partition;
    nn_stage *stages = nn_scratch_take(memory, cut->stage_count, sizeof *stages, error);
    uint32_t *slots = nn_scratch_take(memory, model->operand_count, sizeof *slots, error);
    if (!stages || !slots) return error->code;
    *partition = (nn_partition){stages, 0, model->inputs.count + model->outputs.count, slots};
    for (uint32_t i = 0; i < model->operand_count; i++) slots[i] = NO_SLOT;
    for (uint32_t i = partition->slot_count; i--;) slots[model->inputs.items[i]] = i;

    NN_TRY(gather_operations(cut, stages, memory, error));
    for (uint32_t i = 0; i < cut->stage_count; i++)
        for (uint32_t j = 0; j < stages[i].operation_count; j++)
            add_input_ports(cut, &stages[i], i, stages[i].operations[j]);
    for (uint32_t i = 0; i < cut->stage_count; i++) {
        for (uint32_t j = 0; j < stages[i].operation_count; j++)
            add_output_ports(cut, &stages[i], stages[i].operations[j].operation);
        for (nn_port *port = stages[i].inputs; port < stages[i].inputs + stages[i].input_count;
             port++)
            port->is_read_later = cut->operands[port->operand].latest_reader > i;
        if (stages[i].operation_count) stages[partition->stage_count++] = stages[i];
    }
    return 0;
}

int nn_partition_model(const nn_model *model, nn_scratch_pool *memory, nn_partition *partition,
                       nn_error *error) {
    nn_scratch_pool facts = {memory->allowance};
    cutter cut = {model, nn_scratch_take(&facts, model->operand_count, sizeof *cut.operands, error),
                  nn_scratch_take(&facts, model->order.count, sizeof *cut.operations, error), 0,
                  partition};
    bool failed = !cut.operands || !cut.operations;
    if (!failed) {
        find_constants(&cut);
        number_stages(&cut);
        if (cut.first_cut_is_for_a_cache) shorten_first_stage(&cut);
        place_constants(&cut);
        failed = build_stages(&cut, memory, error);
    }
    nn_scratch_free(&facts);
    return failed ? error->code : 0;
}
