from nnapi_testgen.answers import (
    FLOATS,
    I32,
    QUANT8,
    U16,
    Encoding,
    Samples,
    apply,
    apply_all,
    example,
    refused,
    tensor,
)

draw = Samples(26)
# In an image 18 high and 28 wide: most of it, a corner, a sliver, and a box at fractions.
BOXES = [[0, 0, 23, 15], [16, 10, 24, 16], [5, 2, 9.5, 13], [3.125, 4.75, 17.5, 12.25]]
batches = tensor(I32, [0, 0, 2, 2])

for type_ in FLOATS + QUANT8:
    coordinates = Encoding(type_) if type_ in FLOATS else Encoding(U16, 0.125)
    boxes = tensor(coordinates, BOXES)
    for form, nchw in {"nhwc": False, "nchw": True}.items():
        x = draw.tensor(type_, [3, 2, 9, 7] if nchw else [3, 9, 7, 2])
        regions = x, boxes, batches, 2, 3, 2.0, 4.0
        example(f"align_{form}", apply("ROI_ALIGN", *regions, 3, 2, nchw))
        example(f"align_adaptive_{form}", apply("ROI_ALIGN", *regions, 0, 0, nchw))
        taller = x, boxes, batches, 3, 1, 4.0, 8.0
        example(f"align_taller_{form}", apply("ROI_ALIGN", *taller, 1, 4, nchw))
        example(f"pooling_{form}", apply("ROI_POOLING", *regions, nchw))

        # Smooth hills, some with their summit on an edge.
        summits = draw.random.uniform(0, 4, [2, 4, 11, 1, 1])
        across, down = np.arange(5) - summits[0], np.arange(5)[:, None] - summits[1]
        heights = draw.random.uniform(1, 4, [4, 11, 1, 1])
        hills = heights * np.exp(-(across**2 + 0.5 * across * down + down**2) / 3)
        encoding = draw.tensor(type_, [1], 0, 4).encoding
        heatmaps = tensor(encoding, hills if nchw else hills.transpose(0, 2, 3, 1))
        found = apply_all("HEATMAP_MAX_KEYPOINT", heatmaps, boxes, nchw, to=[None, coordinates])
        example(f"keypoints_{form}", *found)

x, box = draw.tensor(FLOATS[0], [1, 4, 4, 1]), tensor(FLOATS[0], [[0, 0, 2, 2]])
y = draw.tensor(x.type, [1, 1, 1, 1])
refused(
    "batch_out_of_range", "ROI_POOLING", x, box, tensor(I32, [1]), 1, 1, 1.0, 1.0, False, result=y
)
