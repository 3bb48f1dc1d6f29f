#include "runtime/executor/run_program.h"

int nn_program_run(nn_program *program, nn_frame *frame, const nn_run *run) {
    const nn_partition *partition = &program->partition;
    for (uint32_t i = 0; i < partition->stage_count; i++) {
        const nn_stage *stage = &partition->stages[i];
        NN_TRY(stage->is_dynamic
                   ? nn_run_dynamic_stage(program, frame, stage->operations->operation,
                                          nn_program_run, run)
                   : nn_plan_cache_run(&program->caches[i], frame->slots, &frame->scratch, run));
    }
    /* In a model with no operation, every output is one of the inputs. */
    for (uint32_t i = 0; !partition->stage_count && i < program->output_count; i++) {
        const nn_tensor *input =
            &frame->slots[partition->slots[program->model->outputs.items[i]]]->tensor;
        if (input->omitted)
            return nn_fail(run->error, ANEURALNETWORKS_BAD_DATA, "output %u is an omitted input",
                           i);
        NN_TRY(nn_buffer_assign(frame->slots[program->input_count + i], input, run));
    }
    return 0;
}
