golden = GoldenFile("dense.nnlayergolden", weights=[[2, 3], [2]], inputs=[[1, 3]], outputs=[[1, 2]])
x = Input("x", "TENSOR_FLOAT32", "{1, 3}")
w = Parameter("w", ("TENSOR_FLOAT32", [2, 3]), golden.weights[0])
b = Parameter("b", ("TENSOR_FLOAT32", [2]), golden.weights[1])
activation = Int32Scalar("activation", 0)
y = Output("y", ("TENSOR_FLOAT32", [1, 2]))
Model().Operation("FULLY_CONNECTED", x, w, b, activation).To(y).IntroducedIn("V1_2")
quant8 = DataTypeConverter().Identify(
    {
        x: ("TENSOR_QUANT8_ASYMM", 0.5, 128),
        w: ("TENSOR_QUANT8_ASYMM", 0.5, 128),
        b: ("TENSOR_INT32", 0.25, 0),
        y: ("TENSOR_QUANT8_ASYMM", 0.5, 100),
    }
)
example = Example({x: golden.inputs[0], y: golden.outputs[0]})
example.AddRelu(y, activation).AddVariations("relaxed", "float16", quant8)

image = Input("image", ("TENSOR_QUANT8_ASYMM", [1, 1, 2, 2], 0.5, 0))
channels = PerChannelQuantParams(channelDim=0, scales=[1, 0.5], zeroPoints=[0, 1])
filters = Parameter(
    "filters", ("TENSOR_QUANT8_ASYMM_PER_CHANNEL", [2, 1, 1, 2], 0, 0, channels), [1, 0, 1, 3]
)
copy = Output("copy", ("TENSOR_QUANT8_ASYMM", [1, 1, 2, 2], 0.5, 0))
layout = BoolScalar("layout", False)
model = Model("extended").AllowExtensions()
model.Operation("CONV_2D", image, filters, [0, 0], 1, 1, 1, 0, layout).To(copy)
example = Example({image: [1, 2, 3, 4], copy: [1, 2, 3, 4]}).ExpectExactIntegers()
example.AddNchw(image, copy, layout).AddVariations(DynamicOutputShapeConverter())
