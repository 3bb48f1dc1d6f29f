/* A model with buffers of its own, to time. A failure ends the program. */
#pragma once

#include "bindings/c/tests/dense.h"

enum { MOST_TENSORS = 16 };

typedef struct trial {
    ANeuralNetworksCompilation *compilation;
    ANeuralNetworksBurst *burst; /* May be NULL. */
    uint32_t input_count, count;
    struct {
        void *data;
        size_t bytes;
        ANeuralNetworksMemory *memory; /* If set, it is used in place of `data`. */
    } tensors[MOST_TENSORS];           /* Inputs, then outputs. */
    double compile_us;
} trial;

/* Compiles a .tflite file where NNAPID_ADDRESS says. With NULL it is one small FULLY_CONNECTED. */
trial trial_open(const char *path, int priority);
/* Moves the inputs to memory that a daemon can read in place. */
void trial_share_inputs(trial *trial);
void trial_close(trial *trial);
/* Makes, runs and frees an execution, and returns the microseconds that took. */
double trial_run(const trial *trial);

double now_us(void);
/* It sorts the values. */
double quantile(double *values, size_t count, double fraction);
