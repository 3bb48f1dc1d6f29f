/* Times the first run at each new sequence length beside a repeat, for an encoder of MiniLM's size.
 * The difference is what planning costs. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/executor/engine.h"
#include "runtime/tests/encoder.h"

enum { WIDTH = 384, SHORTEST = 56, LENGTHS = 17, ROUNDS = 5, SAMPLES = LENGTHS * ROUNDS };

static double run_ms(nn_compilation *compilation, uint32_t length) {
    static int32_t tokens[SHORTEST + LENGTHS], mask[SHORTEST + LENGTHS];
    static float output[SHORTEST + LENGTHS][WIDTH];
    for (uint32_t i = 0; i < length; i++) tokens[i] = (int32_t)(401 * i), mask[i] = 1;
    nn_shape shape = {2, {1, length}};
    nn_argument inputs[] = {{tokens, sizeof tokens, .shape = shape},
                            {mask, sizeof mask, .shape = shape}};
    nn_argument result = {output, sizeof output};
    nn_error error;
    uint64_t start_ns = nn_now_ns();
    if (nn_execute(compilation, &(nn_request){inputs, &result, 2, 1}, &error))
        errx(1, "%s", error.message);
    return (double)(nn_now_ns() - start_ns) / 1e6;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *samples) {
    qsort(samples, SAMPLES, sizeof *samples, ascending);
    return samples[SAMPLES / 2];
}

static void measure(const nn_model *model, const char *weights, uint32_t threads) {
    nn_engine *engine;
    nn_compilation *compilation;
    nn_error error;
    if (nn_engine_create(&(nn_engine_options){.threads = threads}, &engine, &error) ||
        nn_compile(engine, model, &(nn_compile_options){0}, NULL, &compilation, &error))
        errx(1, "%s", error.message);
    run_ms(compilation, SHORTEST - 1);
    double firsts[SAMPLES], repeats[SAMPLES], ratios[SAMPLES];
    /* There are more lengths than plans are kept, so each comes as new in every round. */
    for (uint32_t i = 0; i < SAMPLES; i++) {
        firsts[i] = run_ms(compilation, SHORTEST + i % LENGTHS);
        repeats[i] = run_ms(compilation, SHORTEST + i % LENGTHS);
        ratios[i] = firsts[i] / repeats[i];
    }
    printf("| %s | %u | %.2f | %.2f | %.2f |\n", weights, threads, median(firsts), median(repeats),
           median(ratios));
    nn_compilation_release(compilation);
    nn_engine_destroy(engine);
}

int main(void) {
    puts("| Weights | Threads | New length, ms | Repeat, ms | Ratio |\n|---|--:|--:|--:|--:|");
    for (int halves = 0; halves <= 1; halves++) {
        const nn_model *model = encoder_create((encoder_design){6, WIDTH, 12, 30522, halves});
        for (uint32_t threads = 1; threads <= 2; threads++)
            measure(model, halves ? "FP16, cast and transposed" : "FP32", threads);
        nn_model_release(model);
    }
    return 0;
}
