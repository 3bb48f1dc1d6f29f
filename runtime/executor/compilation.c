#include "runtime/executor/compilation.h"

#include <stdlib.h>

int nn_compile(nn_engine *engine, const nn_model *model, const nn_compile_options *options,
               nn_control *control, nn_compilation **compilation, nn_error *error) {
    if (!model->finished)
        return nn_fail(error, ANEURALNETWORKS_BAD_STATE, "the model is not finished");
    if (model->fault) return nn_repeat_error(error, model->fault);
    nn_compilation *made = calloc(1, sizeof *made);
    if (!made) return nn_out_of_memory(error);
    made->engine = engine;
    made->account = (nn_weight_account){
        engine->store, options->allowance, {options->allowance, PTHREAD_MUTEX_INITIALIZER}};
    bool is_capped = options->threads && options->threads < engine->threads;
    made->programs.planner = (nn_planner){
        .target = {.kernels = options->device == NN_DEVICE_CPU ? &engine->kernels : NULL,
                   .threads = is_capped ? options->threads : engine->threads,
                   .precision = options->precision,
                   .low_power = options->low_power},
        .account = &made->account,
        .allowance = options->allowance};
    if (nn_program_set_build(&made->programs, model, control, error) ||
        nn_keep_carried(made->programs.main, options->carried, &made->carried, error)) {
        nn_compilation_release(made);
        return error->code;
    }
    if (!made->programs.main->model) nn_memo_clear(&made->account.memo);
    *compilation = made;
    return 0;
}

void nn_compilation_release(nn_compilation *compilation) {
    if (!compilation) return;
    nn_program_set_destroy(&compilation->programs);
    nn_memo_clear(&compilation->account.memo);
    free(compilation);
}

const nn_tensor *nn_compilation_inputs(const nn_compilation *compilation, uint32_t *count) {
    *count = compilation->programs.main->input_count - compilation->carried.count;
    return compilation->programs.main->inputs;
}

const nn_tensor *nn_compilation_outputs(const nn_compilation *compilation, uint32_t *count) {
    *count = compilation->programs.main->output_count - compilation->carried.count;
    return compilation->programs.main->outputs;
}

static void describe_program(const nn_program *program, nn_compilation_report *report,
                             nn_step_visitor *visit, void *context) {
    for (uint32_t i = 0; i < program->partition.stage_count; i++) {
        const nn_stage *stage = &program->partition.stages[i];
        if (!stage->is_dynamic) {
            nn_plan_cache_describe(&program->caches[i], report, visit, context);
        } else if (visit) {
            const nn_operation *operation = stage->operations->operation;
            visit(context,
                  &(nn_step_report){operation->definition->name,
                                    operation->definition->compute ? "reference" : "control_flow",
                                    &program->model->operands[operation->outputs.items[0]].tensor,
                                    .arena_offset = SIZE_MAX});
        }
    }
}

nn_compilation_report nn_compilation_describe(nn_compilation *compilation, nn_step_visitor *visit,
                                              void *context) {
    const nn_program_set *set = &compilation->programs;
    nn_compilation_report report = {.weight_bytes = compilation->account.bytes, .planned = true};
    describe_program(set->main, &report, visit, context);
    for (const nn_program *program = set->all; program != set->main; program = program->next)
        describe_program(program, &report, visit, context);
    return report;
}
