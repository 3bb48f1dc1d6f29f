#include "bindings/onnx/metadata.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "bindings/onnx/wire.h"

/* The values of Image.BitmapPixelFormat and Image.NominalPixelRange. */
static const struct pixel_format {
    const char *name, *content;
} pixel_formats[] = {
    {"Gray8", "grayscale"}, {"Rgb8", "rgb"}, {"Rgba8", "rgb"}, {"Bgr8", "bgr"}, {"Bgra8", "bgr"}};
static const struct pixel_range {
    const char *name;
    float mean, deviation;
} pixel_ranges[] = {{"NominalRange_0_255", 0, 1},
                    {"Normalized_0_1", 0, 255},
                    {"Normalized_1_1", 127.5f, 127.5f},
                    {"NominalRange_16_235", -16 * 255.f / 219, 255.f / 219}};

static void read_properties(onnx_bytes model, file_metadata *metadata) {
    onnx_parts entries = onnx_all_parts(model, ONNX_TAG(ModelProto, metadata_props));
    metadata->property_count = entries.count;
    metadata->properties = nb_allocate(model.session, entries.count, sizeof(file_property));
    for (uint32_t i = 0; i < entries.count; i++)
        metadata->properties[i] =
            (file_property){onnx_text(entries.items[i], ONNX_TAG(StringStringEntryProto, key)),
                            onnx_text(entries.items[i], ONNX_TAG(StringStringEntryProto, value))};
}

static const char *property(const file_metadata *metadata, const char *key) {
    for (uint32_t i = 0; i < metadata->property_count; i++)
        if (strcasecmp(metadata->properties[i].key, key) == 0) return metadata->properties[i].value;
    return "";
}

/* What the properties say of every port that is denoted an image. */
static file_port_metadata describe_images(const file_metadata *metadata) {
    file_port_metadata image = {.content = "image"};
    for (size_t i = 0; i < NN_COUNT(pixel_formats); i++)
        if (strcasecmp(pixel_formats[i].name, property(metadata, "Image.BitmapPixelFormat")) == 0)
            image.content = pixel_formats[i].content;
    for (size_t i = 0; i < NN_COUNT(pixel_ranges); i++) {
        if (strcasecmp(pixel_ranges[i].name, property(metadata, "Image.NominalPixelRange")) != 0)
            continue;
        image.mean = (file_numbers){&pixel_ranges[i].mean, 1};
        image.deviation = (file_numbers){&pixel_ranges[i].deviation, 1};
    }
    return image;
}

static file_ports_metadata read_ports(onnx_bytes graph, uint32_t tag, file_port_metadata image) {
    onnx_parts declared = onnx_all_parts(graph, tag);
    file_ports_metadata ports = {nb_allocate(graph.session, declared.count, sizeof *ports.items),
                                 declared.count};
    for (uint32_t i = 0; i < ports.count; i++) {
        onnx_bytes type = onnx_part(declared.items[i], ONNX_TAG(ValueInfoProto, type));
        if (strcasecmp(onnx_text(type, ONNX_TAG(TypeProto, denotation)), "IMAGE") == 0)
            ports.items[i] = image;
        ports.items[i].port = onnx_text(declared.items[i], ONNX_TAG(ValueInfoProto, name));
        ports.items[i].description =
            onnx_text(declared.items[i], ONNX_TAG(ValueInfoProto, doc_string));
    }
    return ports;
}

static const char *version_text(onnx_bytes model) {
    enum { ROOM = 24 };
    int64_t version = onnx_integer(model, ONNX_TAG(ModelProto, model_version), 0);
    char *text = nb_allocate(model.session, ROOM, 1);
    if (version) snprintf(text, ROOM, "%" PRId64, version);
    return text;
}

void onnx_read_metadata(file_metadata *metadata) {
    onnx_bytes model = {&metadata->session, metadata->data, metadata->size};
    onnx_bytes graph = onnx_part(model, ONNX_TAG(ModelProto, graph));
    read_properties(model, metadata);
    metadata->name = onnx_text(graph, ONNX_TAG(GraphProto, name));
    metadata->description = onnx_text(model, ONNX_TAG(ModelProto, doc_string));
    if (!*metadata->description)
        metadata->description = onnx_text(graph, ONNX_TAG(GraphProto, doc_string));
    metadata->version = version_text(model);
    metadata->author = property(metadata, "model_author");
    metadata->license = property(metadata, "model_license");
    metadata->producer = onnx_text(model, ONNX_TAG(ModelProto, producer_name));
    file_port_metadata image = describe_images(metadata);
    metadata->inputs = read_ports(graph, ONNX_TAG(GraphProto, input), image);
    metadata->outputs = read_ports(graph, ONNX_TAG(GraphProto, output), image);
}
