/* nnapi inspect */
#include <stdio.h>

#include "bindings/cli/metadata.h"
#include "bindings/cli/model.h"

static json_object *describe_graph(const cli_model *model) {
    char *text;
    cli_check(nnapid_model_describe(nnapid_tflite_model(model->file), &text), NULL);
    return cli_take_json(text);
}

static void print_dot_end(const char *role, uint32_t index, const cli_tensor *tensor) {
    printf("  %s%u [shape=ellipse, label=\"", role, index);
    for (const char *at = tensor->name; *at; at++) {
        if (*at == '"' || *at == '\\') putchar('\\');
        if (*at == '&')
            fputs("&amp;", stdout);
        else
            putchar(*at);
    }
    printf("\\n%s\"];\n", cli_tensor_text(tensor).text);
}

static json_object *operand_at(json_object *graph, json_object *indexes, size_t position) {
    size_t index = json_object_get_uint64(json_object_array_get_idx(indexes, position));
    return json_object_array_get_idx(cli_get(graph, "operands"), index);
}

static void set_source(json_object *operand, const char *role, size_t index) {
    char name[32];
    snprintf(name, sizeof name, "%s%zu", role, index);
    json_object_object_add(operand, "source", json_object_new_string(name));
}

static void print_edge(json_object *operand, const char *role, size_t index) {
    if (!cli_get(operand, "source")) return;
    printf("  %s -> %s%zu [label=\" %s\"];\n", cli_get_text(operand, "source"), role, index,
           cli_json_shape_text(cli_get(operand, "shape")).text);
}

static bool depends_on_inputs(json_object *graph, json_object *reads) {
    for (size_t i = 0; i < cli_length(reads); i++)
        if (cli_get(operand_at(graph, reads, i), "source")) return true;
    return false;
}

/* Constants, and operations on constants alone, are left out. */
static void print_dot(const cli_model *model, json_object *graph) {
    puts(
        "digraph model {\n  node [shape=box, fontname=Helvetica];\n  edge [fontname=Helvetica, fontsize=10];");
    for (uint32_t i = 0; i < model->inputs.count + model->states.count; i++) {
        print_dot_end("input", i, cli_either(model->inputs, model->states, i));
        set_source(operand_at(graph, cli_get(graph, "inputs"), i), "input", i);
    }
    json_object *operations = cli_get(graph, "operations");
    for (size_t i = 0; i < cli_length(operations); i++) {
        json_object *operation = json_object_array_get_idx(operations, i);
        json_object *reads = cli_get(operation, "inputs"), *writes = cli_get(operation, "outputs");
        if (!depends_on_inputs(graph, reads)) continue;
        printf("  operation%zu [label=\"%s\"];\n", i, cli_get_text(operation, "operation"));
        for (size_t j = 0; j < cli_length(reads); j++)
            print_edge(operand_at(graph, reads, j), "operation", i);
        for (size_t j = 0; j < cli_length(writes); j++)
            set_source(operand_at(graph, writes, j), "operation", i);
    }
    for (uint32_t i = 0; i < model->outputs.count + model->states.count; i++) {
        print_dot_end("output", i, cli_either(model->outputs, model->states, i));
        print_edge(operand_at(graph, cli_get(graph, "outputs"), i), "output", i);
    }
    puts("}");
}

/* {NAME: count} */
static json_object *count_operations(json_object *graph) {
    json_object *counts = json_object_new_object(), *operations = cli_get(graph, "operations");
    for (size_t i = 0; i < cli_length(operations); i++) {
        const char *name = cli_get_text(json_object_array_get_idx(operations, i), "operation");
        json_object_object_add(counts, name,
                               json_object_new_int((int32_t)cli_get_number(counts, name) + 1));
    }
    return counts;
}

static json_object *describe_tensors(cli_tensors tensors) {
    json_object *list = json_object_new_array();
    for (uint32_t i = 0; i < tensors.count; i++)
        json_object_array_add(list, cli_describe_tensor(&tensors.items[i]));
    return list;
}

static void print_tensors(const char *title, cli_tensors tensors) {
    if (tensors.count) printf("%s\n", title);
    for (uint32_t i = 0; i < tensors.count; i++) {
        const cli_tensor *tensor = &tensors.items[i];
        printf("  %u  %s", i, tensor->name);
        if (tensor->alias) printf(" (%s)", tensor->alias);
        printf("  %s", cli_tensor_text(tensor).text);
        if (tensor->scale != 0)
            printf("  scale %g, zero point %d", tensor->scale, tensor->zero_point);
        for (uint32_t axis = 0, listed = 0; axis < tensor->rank; axis++)
            if (tensor->open_axes >> axis & 1)
                printf("%s%u", listed++ ? ", " : "  open axes: ", axis);
        puts(tensor->open_axes == UINT32_MAX ? "  its rank is open" : "");
        cli_print_tensor_metadata(tensor);
    }
}

static void print_plan(json_object *plan) {
    json_object *steps = cli_get(plan, "steps");
    printf("Steps\n%6s  %-26s %-32s %-22s %10s %10s\n", "", "operation", "kernel", "output",
           "weights", "arena at");
    for (size_t i = 0; i < cli_length(steps); i++) {
        json_object *step = json_object_array_get_idx(steps, i);
        double weights = cli_get_number(step, "weight_bytes");
        printf("%6zu  %-26s %-32s %-22s %10s %10s\n", i, cli_get_text(step, "operation"),
               cli_get_text(step, "kernel"), cli_json_shape_text(cli_get(step, "shape")).text,
               weights > 0 ? cli_size_text(weights).text : "",
               cli_get(step, "arena_offset") ? cli_get_text(step, "arena_offset") : "-");
    }
    if (!cli_get_flag(plan, "planned"))
        puts("  Further steps are planned when a run gives them their shapes.");
    printf("Work\n  %.1f million multiply-adds\nMemory\n",
           cli_get_number(plan, "multiply_adds") / 1e6);
    printf("  arena    %s (the most alive at once is %s)\n",
           cli_size_text(cli_get_number(plan, "arena_bytes")).text,
           cli_size_text(cli_get_number(plan, "live_bytes")).text);
    printf("  weights  %s (Winograd transforms account for %s)\n",
           cli_size_text(cli_get_number(plan, "weight_bytes")).text,
           cli_size_text(cli_get_number(plan, "winograd_bytes")).text);
}

static void report(const cli_model *model, json_object *graph) {
    json_object *plan = cli_describe_plan(model), *counts = count_operations(graph);
    json_object_object_add(plan, "operations", counts);
    if (model->options->json) {
        json_object_object_add(plan, "metadata", json_object_get(model->metadata));
        json_object_object_add(plan, "signatures", json_object_get(model->signatures));
        json_object_object_add(plan, "inputs", describe_tensors(model->inputs));
        json_object_object_add(plan, "outputs", describe_tensors(model->outputs));
        json_object_object_add(plan, "states", describe_tensors(model->states));
        cli_print_json(plan);
        return;
    }
    cli_print_metadata(model->metadata);
    for (size_t i = 0; i < cli_length(model->signatures); i++)
        printf("%s  %s\n", i ? "" : "Signatures\n",
               json_object_get_string(json_object_array_get_idx(model->signatures, i)));
    print_tensors("Inputs", model->inputs);
    print_tensors("Outputs", model->outputs);
    print_tensors("States", model->states);
    puts("Operations");
    json_object_object_foreach(counts, name, count)
        printf("%6d  %s\n", json_object_get_int(count), name);
    print_plan(plan);
    json_object_put(plan);
}

void cli_inspect(const cli_options *options) {
    cli_model model = cli_open_model(options);
    json_object *graph = describe_graph(&model);
    if (options->dot) {
        print_dot(&model, graph);
    } else {
        cli_compile_model(&model);
        report(&model, graph);
    }
    json_object_put(graph);
    cli_close_model(&model);
}
