/* A library with only the functions of NNAPI's first feature level, which pass on to WHOLE_LIBRARY.
 */
#include <dlfcn.h>
#include <stdlib.h>

/* None of them takes more than six arguments, and all of those travel in integer registers. */
#define FORWARD(name)                                                                              \
    long ANeuralNetworks##name(long a, long b, long c, long d, long e, long f) {                   \
        void *library = dlopen(getenv("WHOLE_LIBRARY"), RTLD_NOW | RTLD_LOCAL);                    \
        __typeof__(&ANeuralNetworks##name) real = dlsym(library, "ANeuralNetworks" #name);         \
        return real(a, b, c, d, e, f);                                                             \
    }

FORWARD(Memory_createFromFd)
FORWARD(Memory_free)
FORWARD(Model_create)
FORWARD(Model_free)
FORWARD(Model_finish)
FORWARD(Model_addOperand)
FORWARD(Model_setOperandValue)
FORWARD(Model_setOperandValueFromMemory)
FORWARD(Model_addOperation)
FORWARD(Model_identifyInputsAndOutputs)
FORWARD(Compilation_create)
FORWARD(Compilation_free)
FORWARD(Compilation_setPreference)
FORWARD(Compilation_finish)
FORWARD(Execution_create)
FORWARD(Execution_free)
FORWARD(Execution_setInput)
FORWARD(Execution_setInputFromMemory)
FORWARD(Execution_setOutput)
FORWARD(Execution_setOutputFromMemory)
FORWARD(Execution_startCompute)
FORWARD(Event_wait)
FORWARD(Event_free)
