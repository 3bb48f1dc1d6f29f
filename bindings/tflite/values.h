/* What a file's tensors are beyond the builder's values, and the changes of type among them. */
#pragma once

#include "bindings/file/reading.h"
#include "runtime/builder/numbers.h"

/* A value's note. It is never changed, since values share it. */
typedef struct tfl_note {
    /* What plain integers stand for, where no quantized type can say it: a bias, an int32, an int16
     * with a zero point, or int8 with one for each channel. */
    const nn_channel_quantization *scales;
    nb_value *imaginary;           /* If complex; the value is then the real part. */
    struct tfl_variable *variable; /* If it is a variable's handle. */
} tfl_note;

static inline tfl_note tfl_note_of(const nb_value *value) {
    return value->note ? *(const tfl_note *)value->note : (tfl_note){0};
}
/* The same tensor with another note. */
nb_value *tfl_noted(nb_graph *graph, const nb_value *value, tfl_note note);

/* Refuses what cannot cross the edge of a graph: a complex tensor or a variable's handle. */
void tfl_require_simple(nb_graph *graph, const nb_value *value);
file_port tfl_port(const char *name, nb_value *value);

/* Whether it holds numbers in a form that an operation may lack, and FP32 can stand for. */
bool tfl_is_narrow(const nb_value *value);
/* Refuses such numbers, for a lowering whose inner results would not fit their scale. */
void tfl_require_plain(nb_graph *graph, const nb_value *value);
nb_value *tfl_to_float(nb_graph *graph, nb_value *value);
/* The same real numbers with the type and quantization of `like`. */
nb_value *tfl_convert(nb_graph *graph, nb_value *value, const nb_value *like);

/* The type of its stored numbers, and those numbers. */
int32_t tfl_plain_type(const nb_value *value);
nb_value *tfl_stored_numbers(nb_graph *graph, nb_value *value);
/* The same stored numbers under the quantization of `like`, if they are stored alike. */
nb_value *tfl_relabel(nb_graph *graph, nb_value *value, const nb_value *like);
