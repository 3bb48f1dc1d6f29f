/* A program: a model's stages with their plans. Any number of threads may run one at once. */
#pragma once

#include "runtime/executor/plan_cache.h"

typedef struct nn_program nn_program;

/* A model's program and those of the models that it refers to, each made once. */
typedef struct nn_program_set {
    nn_planner planner;
    nn_program *main;
    nn_program *all; /* A list. */
    void *by_model;  /* A tsearch tree. */
} nn_program_set;

/* The memory in which one execution at a time runs a program. */
typedef struct nn_frame {
    struct nn_frame *next_idle;
    nn_buffer **slots;  /* The caller points those of the model's inputs and outputs at its own. */
    nn_buffer *carried; /* What WHILE loops pass from one turn to the next. */
    size_t carried_count;
    nn_scratch_pool scratch;
    nn_buffer buffers[]; /* One for each slot. */
} nn_frame;

struct nn_program {
    const nn_model *model; /* Retained; NULL once every plan that can be needed is made. */
    nn_program_set *set;
    nn_program *next;
    nn_scratch_pool memory;
    nn_partition partition;
    nn_plan_cache *caches;       /* One for each stage. */
    nn_tensor *inputs, *outputs; /* As declared. */
    uint32_t input_count, output_count;
    pthread_mutex_t lock;
    nn_frame *idle;
    nn_frame *_Atomic latest; /* Idle too, and taken with no lock. */
};

/* The caller sets set->planner first, and destroys the set even if this fails. */
int nn_program_set_build(nn_program_set *set, const nn_model *model, const nn_control *control,
                         nn_error *error);
void nn_program_set_destroy(nn_program_set *set);
nn_program *nn_program_of(const nn_program_set *set, const nn_model *model);

int nn_frame_take(nn_program *program, nn_frame **frame, nn_error *error);
void nn_frame_return(nn_program *program, nn_frame *frame);
