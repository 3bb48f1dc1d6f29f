/* A model with known answers, for tests and benchmarks. A failure ends the program. */
#pragma once

#include <err.h>
#include <nnapid.h>

#define MUST(call) ((call) ? errx(1, "%s: %s", #call, nnapid_last_error()) : (void)0)

enum { DENSE_MAX_SIZE = 512 };

/* A square FULLY_CONNECTED. All its values are small integers, so its answers are exact. */
typedef struct dense {
    uint32_t size;
    float *weights;
    ANeuralNetworksCompilation *compilation;
    uint64_t timeout_ns; /* Of each run; 0 for none. */
} dense;

/* Equal sizes and seeds give equal weights. */
dense dense_compile(uint32_t size, uint32_t seed, int priority);
/* Returns the code of finishing the compilation. Free the model whatever that is. */
int dense_try_compile(uint32_t size, uint32_t seed, int priority, dense *model);
void dense_free(dense *model);
void dense_fill_input(const dense *model, uint32_t seed, float *input);
bool dense_is_right(const dense *model, const float *input, const float *output);
/* A new execution on fresh inputs. Returns its code; a wrong answer ends the program. `burst` may
 * be NULL. */
int dense_run(const dense *model, uint32_t seed, ANeuralNetworksBurst *burst);
