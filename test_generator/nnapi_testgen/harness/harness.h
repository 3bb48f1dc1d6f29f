/* A test case as data. Generated files fill these in, and one harness runs them all. */
#pragma once

#include <NeuralNetworks.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        const type *items;                                                                         \
        uint32_t count;                                                                            \
    }

typedef LIST_OF(uint32_t) Indexes;

#define VALUES(type, ...) ((const type[]){__VA_ARGS__})
#define INDEXES(...) {VALUES(uint32_t, __VA_ARGS__), sizeof(uint32_t[]){__VA_ARGS__} / 4}
/* Values that lie in a file, which the assembler looks for from the working folder. */
#define VALUES_IN_FILE(type, name, file)                                                           \
    __asm__(".pushsection .rodata\n.balign 16\n" #name ":\n.incbin \"" file "\"\n.popsection");    \
    extern const type name[] __attribute__((visibility("hidden")))
#define CHANNELS(...) (&(const ANeuralNetworksSymmPerChannelQuantParams){__VA_ARGS__})

/* The values of one input or output. `index` counts the model's inputs, or its outputs. */
#define ENTRY(type) struct entry_of_##type
#define DECLARE_ENTRY(type)                                                                        \
    ENTRY(type) {                                                                                  \
        uint32_t index;                                                                            \
        const type *values;                                                                        \
        size_t count;                                                                              \
    }
DECLARE_ENTRY(float);
DECLARE_ENTRY(int8_t);
DECLARE_ENTRY(uint8_t);
DECLARE_ENTRY(int16_t);
DECLARE_ENTRY(uint16_t);
DECLARE_ENTRY(int32_t);
DECLARE_ENTRY(uint32_t);
DECLARE_ENTRY(int64_t);
DECLARE_ENTRY(uint64_t);
DECLARE_ENTRY(double);

typedef struct Dimensions {
    uint32_t index;
    Indexes dimensions;
} Dimensions;

/* Each field's name, C type and kind of element. FP16 and BF16 values are their bits. From
 * int64Operands on, they are for nnapid's extension types. */
#define MIXED_TYPED_FIELDS(X)                                                                      \
    X(float32Operands, float, FLOAT32)                                                             \
    X(int32Operands, int32_t, INT32)                                                               \
    X(quant8AsymmOperands, uint8_t, UINT8)                                                         \
    X(quant16SymmOperands, int16_t, INT16)                                                         \
    X(float16Operands, uint16_t, FLOAT16)                                                          \
    X(bool8Operands, uint8_t, BOOL8)                                                               \
    X(quant8ChannelOperands, int8_t, INT8)                                                         \
    X(quant16AsymmOperands, uint16_t, UINT16)                                                      \
    X(quant8SymmOperands, int8_t, INT8)                                                            \
    X(quant8AsymmSignedOperands, int8_t, INT8)                                                     \
    X(int64Operands, int64_t, INT64)                                                               \
    X(quant8AsymmChannelOperands, uint8_t, UINT8)                                                  \
    X(int8Operands, int8_t, INT8)                                                                  \
    X(uint8Operands, uint8_t, UINT8)                                                               \
    X(int16Operands, int16_t, INT16)                                                               \
    X(uint16Operands, uint16_t, UINT16)                                                            \
    X(uint32Operands, uint32_t, UINT32)                                                            \
    X(uint64Operands, uint64_t, UINT64)                                                            \
    X(float64Operands, double, FLOAT64)                                                            \
    X(bfloat16Operands, uint16_t, UINT16)                                                          \
    X(quant16ChannelOperands, int16_t, INT16)

/* All the inputs of a case, or all its expected outputs. */
typedef struct MixedTyped {
    LIST_OF(Dimensions) operandDimensions; /* Lacks an operand whose shape the spec leaves open. */
#define DECLARE_FIELD(field, type, kind) LIST_OF(ENTRY(type)) field;
    MIXED_TYPED_FIELDS(DECLARE_FIELD)
#undef DECLARE_FIELD
} MixedTyped;

typedef enum Lifetime {
    TEMPORARY_VARIABLE,
    SUBGRAPH_INPUT,
    SUBGRAPH_OUTPUT,
    CONSTANT_COPY,
    CONSTANT_REFERENCE,
    NO_VALUE,
    SUBGRAPH,
} Lifetime;

typedef struct Operand {
    const char *name;
    int32_t type;
    Lifetime lifetime;
    Indexes dimensions;
    float scale;
    int32_t zeroPoint;
    const ANeuralNetworksSymmPerChannelQuantParams *channels;
    const int32_t *channelZeroPoints;
    bool hasExtendedChannels;
    uint32_t graph; /* For SUBGRAPH: an index into the case's graphs. */
    const void *value;
    size_t length;
    bool mayVary; /* An input whose values are as valid in another order. */
} Operand;

typedef struct Operation {
    int32_t type;
    Indexes inputs, outputs;
    const char *name;
    bool isVendors;
    /* What NNAPI forbids it, for deriving invalid models. `wrongTypes` has an entry for each input
     * and then each output, with a bit for each OperandCode that cannot stand there. */
    Indexes wrongInputCounts, wrongOutputCounts, wrongTypes;
} Operation;

typedef struct Graph {
    LIST_OF(Operand) operands;
    LIST_OF(Operation) operations;
    Indexes inputs, outputs;
} Graph;

/* An element passes if |actual - expected| <= absolute + relative * |expected|. */
typedef struct OutputCheck {
    double absolute, relative;
    bool isIgnored;
    double bias, meanSquare; /* Limits on the mean of all errors and of their squares, or 0. */
} OutputCheck;

/* The calls of <nnapid.h>, which only the cases that need them refer to. */
typedef struct Extensions {
    int (*allow)(ANeuralNetworksModel *model);
    int (*setChannels)(ANeuralNetworksModel *model, int32_t index,
                       const ANeuralNetworksSymmPerChannelQuantParams *channels,
                       const int32_t *zero_points);
    int (*setPrecision)(ANeuralNetworksCompilation *compilation, int32_t precision);
} Extensions;
extern const Extensions nnapid_extensions;

typedef struct TestCase {
    const char *name;
    const char *skipReason;
    LIST_OF(Graph) graphs; /* The main one comes first. */
    MixedTyped inputs, expected;
    const OutputCheck *checks; /* One for each output. */
    double multinomialTolerance;
    const Extensions *extensions;
    int featureLevel;   /* From 1 up: the first that has all that the case uses. */
    void (*rule)(void); /* For a test of the API itself, which has no graph. */
    int32_t precision;  /* An nnapid_precision, or 0. */
    bool isRelaxed, expectsFailure, loopsForever, hasDynamicOutputs, allowsExtensions;
} TestCase;

typedef struct Spec {
    const char *folder, *name;
    const TestCase *cases;
    size_t count;
    struct Spec *next;
} Spec;

void register_spec(Spec *spec);

#define REGISTER_SPEC(...)                                                                         \
    __attribute__((constructor)) static void register_this_spec(void) {                            \
        static Spec spec = {__VA_ARGS__, NULL};                                                    \
        register_spec(&spec);                                                                      \
    }
