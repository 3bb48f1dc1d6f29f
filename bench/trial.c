#include "bench/trial.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { SMALL_SIZE = 16 };

double now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double quantile(double *values, size_t count, double fraction) {
    qsort(values, count, sizeof *values, compare);
    return values[(size_t)(fraction * (double)(count - 1))];
}

static void add_tensor(trial *self, size_t bytes) {
    void *data = malloc(bytes);
    if (!data || self->count == MOST_TENSORS) errx(1, "the model has too many tensors");
    self->tensors[self->count].data = memset(data, 0x3C, bytes); /* A modest value of any type. */
    self->tensors[self->count++].bytes = bytes;
}

trial trial_open(const char *path, int priority) {
    trial self = {0};
    if (!path) {
        dense small = dense_compile(SMALL_SIZE, 1, priority);
        free(small.weights);
        self = (trial){.compilation = small.compilation, .input_count = 1};
        for (int i = 0; i < 2; i++) add_tensor(&self, SMALL_SIZE * sizeof(float));
        return self;
    }
    nnapid_tflite *file;
    MUST(nnapid_tflite_open(path, NULL, &file));
    const nnapid_tflite_tensor *tensor;
    for (; (tensor = nnapid_tflite_input(file, self.input_count)); self.input_count++)
        add_tensor(&self, tensor->bytes);
    while ((tensor = nnapid_tflite_output(file, self.count - self.input_count)))
        add_tensor(&self, tensor->bytes);
    double start = now_us();
    MUST(ANeuralNetworksCompilation_create(nnapid_tflite_model(file), &self.compilation));
    MUST(ANeuralNetworksCompilation_setPriority(self.compilation, priority));
    MUST(ANeuralNetworksCompilation_finish(self.compilation));
    self.compile_us = now_us() - start;
    nnapid_tflite_free(file);
    return self;
}

void trial_share_inputs(trial *self) {
    for (uint32_t i = 0; i < self->input_count; i++) {
        size_t bytes = self->tensors[i].bytes;
        int file = memfd_create("input", MFD_ALLOW_SEALING);
        if (write(file, self->tensors[i].data, bytes) != (ssize_t)bytes ||
            fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) != 0)
            err(1, "memfd");
        MUST(ANeuralNetworksMemory_createFromFd(bytes, PROT_READ, file, 0,
                                                &self->tensors[i].memory));
        close(file);
    }
}

void trial_close(trial *self) {
    ANeuralNetworksBurst_free(self->burst);
    ANeuralNetworksCompilation_free(self->compilation);
    for (uint32_t i = 0; i < self->count; i++) {
        free(self->tensors[i].data);
        ANeuralNetworksMemory_free(self->tensors[i].memory);
    }
}

double trial_run(const trial *self) {
    double start = now_us();
    ANeuralNetworksExecution *execution;
    MUST(ANeuralNetworksExecution_create(self->compilation, &execution));
    for (uint32_t i = 0; i < self->count; i++) {
        void *data = self->tensors[i].data;
        size_t bytes = self->tensors[i].bytes;
        if (self->tensors[i].memory)
            MUST(ANeuralNetworksExecution_setInputFromMemory(execution, (int32_t)i, NULL,
                                                             self->tensors[i].memory, 0, bytes));
        else if (i < self->input_count)
            MUST(ANeuralNetworksExecution_setInput(execution, (int32_t)i, NULL, data, bytes));
        else
            MUST(ANeuralNetworksExecution_setOutput(execution, (int32_t)(i - self->input_count),
                                                    NULL, data, bytes));
    }
    if (self->burst)
        MUST(ANeuralNetworksExecution_burstCompute(execution, self->burst));
    else
        MUST(ANeuralNetworksExecution_compute(execution));
    ANeuralNetworksExecution_free(execution);
    return now_us() - start;
}
