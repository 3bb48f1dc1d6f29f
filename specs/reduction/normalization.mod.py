from nnapi_testgen.answers import F32, FLOATS, QUANT8, Samples, apply, example, tensor

draw = Samples(14)

# The input's shape, and the optional axis.
FORMS = {"default": ([3, 37], []), "first": ([5, 2, 3], [0]), "inner": ([2, 7, 1, 3], [-3])}

for form, (shape, axis) in FORMS.items():
    for type_ in FLOATS + QUANT8:
        x = draw.tensor(type_, shape, -4, 4)
        example(f"softmax_{form}", apply("SOFTMAX", x, 1.5 if axis else 1.0, *axis))
        example(f"l2_{form}", apply("L2_NORMALIZATION", x, *axis))
        if type_ in FLOATS:
            example(f"log_softmax_{form}", apply("LOG_SOFTMAX", x, 0.75, *(axis or [-1])))
            y = apply("LOCAL_RESPONSE_NORMALIZATION", x, 2, 1.5, 0.25, 0.75, *axis)
            example(f"local_response_{form}", y)

for type_ in FLOATS + QUANT8:
    x = tensor(draw.tensor(type_, [1]).encoding, [[0, 0, 0], [0, -1.5, 0], [0, 1.5, 0]])
    example("l2_of_zeros", apply("L2_NORMALIZATION", x))

for type_ in FLOATS:
    x = tensor(type_, [[3, -4, 0, 12]])
    example(
        "local_response_without_bias", apply("LOCAL_RESPONSE_NORMALIZATION", x, 3, 0.0, 1.0, 0.5)
    )

for type_ in FLOATS:
    logits = tensor(type_, [[1000, 1001, 998], [-1000, -1001, -3000]])
    example("softmax_of_large_logits", apply("SOFTMAX", logits, 1.0))
    example("log_softmax_of_large_logits", apply("LOG_SOFTMAX", logits, 1.0, 1))
    for form, nchw in {"nhwc": False, "nchw": True}.items():
        x = draw.tensor(type_, [2, 3, 4, 5], -1, 5)
        example(f"instance_{form}", apply("INSTANCE_NORMALIZATION", x, 1.5, -0.5, 0.125, nchw))

# The mean of squares less the squared mean would cancel to nothing in FP32.
x = tensor(F32, np.reshape([4096, 4097, 4098, 4099], [1, 2, 2, 1]))
example("instance_far_from_zero", apply("INSTANCE_NORMALIZATION", x, 1.0, 0.0, 1e-4, False))
