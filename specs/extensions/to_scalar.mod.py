# A count that the graph computes steers TOPK_V2.
values = Input("values", ("TENSOR_FLOAT32", [4]))
count = Input("count", ("TENSOR_INT32", [1]))
k = Internal("k", ("INT32", []))
best = Output("best", ("TENSOR_FLOAT32", [2]))
places = Output("places", ("TENSOR_INT32", [2]))
Model().Operation("TO_SCALAR", count).To(k).Operation("TOPK_V2", values, k).To(best, places)

Example({values: [1, 7, 3, 5], count: [2], best: [7, 5], places: [1, 3]})
