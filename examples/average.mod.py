# The spec that `make demo` turns into tests: the average of each 2 x 2 block of a small picture.
picture = Input("picture", "TENSOR_FLOAT32", [1, 2, 4, 1])
averages = Output("averages", "TENSOR_FLOAT32", [1, 1, 2, 1])
valid_padding, no_activation = 2, 0
Model().Operation("AVERAGE_POOL_2D", picture, valid_padding, 2, 2, 2, 2, no_activation).To(averages)

in_bytes = ("TENSOR_QUANT8_ASYMM", 0.25, 0)
quant8 = DataTypeConverter().Identify({picture: in_bytes, averages: in_bytes})
Example({picture: [1, 2, 3, 4, 5, 6, 7, 8], averages: [3.5, 5.5]}).AddVariations("float16", quant8)
