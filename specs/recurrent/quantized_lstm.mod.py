from nnapi_testgen.answers import (
    I32,
    S8,
    S8_SYMM,
    S16,
    U8,
    Encoding,
    Samples,
    apply_all,
    example,
    omitted,
)

draw = Samples(25)
BATCHES, INPUTS, UNITS = 7, 7, 5


def constants(count, kind, shape, reach=0.6):
    return [draw.tensor(kind, shape, -reach, reach).as_constant() for _ in range(count)]


def sixteen_bit():
    signal, state = Encoding(U8, 1 / 128, 128), Encoding(S16, 16 / 32768)
    weight = Encoding(U8, 0.005, 117)
    inputs = [
        draw.tensor(signal, [BATCHES, INPUTS], -1, 1),
        *constants(4, weight, [UNITS, INPUTS]),
        *constants(4, weight, [UNITS, UNITS]),
        *constants(4, Encoding(I32, signal.scale * weight.scale), [UNITS]),
        draw.tensor(state, [BATCHES, UNITS], -1, 1),
        draw.tensor(signal, [BATCHES, UNITS], -1, 1),
    ]
    return apply_all("QUANTIZED_16BIT_LSTM", *inputs, to=[state, signal])


def eight_bit(options, cell_clip, projection_clip):
    """The cell state is coarse enough for fixed-point gates to stay within a step of real ones."""
    signal, hidden, state = (
        Encoding(S8, 1 / 100, 11),
        Encoding(S8, 1 / 120, -7),
        Encoding(S16, 2**-9),
    )
    weight, wide_weight = Encoding(S8_SYMM, 0.005), Encoding(S16, 2**-15)
    projected, normalized = "projection" in options, "normalized" in options
    output, outputs = (Encoding(S8, 1 / 64, 5), 3) if projected else (hidden, UNITS)

    def optional(kind, shape, present):
        return constants(1, kind, shape)[0] if present else omitted(kind)

    def gates(kind, shape, present=True):
        first = optional(kind, shape, present and "coupled" not in options)
        return [first, *(optional(kind, shape, present) for _ in range(3))]

    # Android's test data gives a bias that follows layer normalization the first of these scales.
    bias = Encoding(I32, wide_weight.scale / 1024 if normalized else signal.scale * weight.scale)
    inputs = [
        draw.tensor(signal, [BATCHES, INPUTS], -1, 1),
        *gates(weight, [UNITS, INPUTS]),
        *gates(weight, [UNITS, outputs]),
        *gates(wide_weight, [UNITS], "peephole" in options)[:3],
        *gates(bias, [UNITS]),
        optional(weight, [outputs, UNITS], projected),
        optional(Encoding(I32, hidden.scale * weight.scale), [outputs], projected),
        draw.tensor(output, [BATCHES, outputs], -0.9, 0.9),
        draw.tensor(state, [BATCHES, UNITS], -1, 1),
        *gates(wide_weight, [UNITS], normalized),
    ]
    scalars = [cell_clip, projection_clip, *[2**-12] * 4, hidden.zero_point, hidden.scale]
    return apply_all("QUANTIZED_LSTM", *inputs, *scalars, to=[output, state, output])


example("sixteen_bit", *sixteen_bit())
example("plain", *eight_bit(set(), 0.0, 0.0))
example("coupled_peephole", *eight_bit({"coupled", "peephole"}, 0.5, 0.0))
example("projected", *eight_bit({"projection", "peephole"}, 0.0, 0.25))
example("normalized", *eight_bit({"normalized", "projection"}, 0.0, 0.0))
example("coupled_normalized", *eight_bit({"coupled", "normalized"}, 0.0, 0.0))
