#include "bindings/file/carry.h"

#include <string.h>

static const char *public_name(const file_port *port) {
    return port->alias ? port->alias : port->name;
}

static bool answers_to(const file_port *port, const char *name) {
    return strcmp(port->name, name) == 0 || strcmp(public_name(port), name) == 0;
}

/* What follows the prefix; NULL if it has another. */
static const char *after(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

/* ONNX's exporters pair "present" with "past". LiteRT's give both ends one name in the signature.
 */
static bool are_ends_of_a_cache(const file_port *output, const file_port *input) {
    static const char *const prefixes[][2] = {{"present", "past_key_values"},
                                              {"present_key_values", "past_key_values"},
                                              {"present", "past"}};
    for (size_t i = 0; i < NN_COUNT(prefixes); i++) {
        const char *made = after(public_name(output), prefixes[i][0]);
        const char *fed = after(public_name(input), prefixes[i][1]);
        if (made && fed && strcmp(made, fed) == 0) return true;
    }
    return output->alias && input->alias && strcmp(output->alias, input->alias) == 0 &&
           strstr(input->alias, "cache");
}

bool file_is_carried(const file_reading *reading, const file_port *output, const file_port *input) {
    const file_carry *carry = reading->carry;
    if (!carry) return false;
    for (uint32_t i = 0; i < carry->count; i++)
        if (answers_to(output, carry->feeds[i].output) && answers_to(input, carry->feeds[i].input))
            return true;
    return !carry->feeds && are_ends_of_a_cache(output, input);
}

/* A port that has been carried is left with no value. An entry that lacks the input only writes the
 * state, and one that lacks the output only reads it. */
static void carry_pair(file_reading *reading, const char *name, file_port *output,
                       file_port *input) {
    if ((output && !output->value) || (input && !input->value))
        nb_refuse(&reading->session, "\"%s\" is carried twice",
                  public_name(input && !input->value ? input : output));
    file_port state = input ? *input : *output;
    if (!input) {
        nn_tensor like = output->value->tensor;
        like.data = NULL;
        state.value = nb_input(reading->graph, &like);
    }
    state.name = name;
    state.alias = NULL;
    file_add_state(reading, state, output ? output->value : input->value);
    reading->carried_count++;
    if (input) input->value = NULL;
    if (output) output->value = NULL;
}

static file_port *port_named(file_ports ports, const char *name) {
    for (uint32_t i = 0; i < ports.count; i++)
        if (answers_to(&ports.items[i], name)) return &ports.items[i];
    return NULL;
}

static void note_found(const file_carry *carry, size_t index, bool is_found) {
    if (carry->is_found) carry->is_found[index] |= is_found;
}

static void carry_feeds(file_reading *reading) {
    const file_carry *carry = reading->carry;
    nb_charge(&reading->session, carry->count, reading->inputs.count + reading->outputs.count);
    for (size_t i = 0; i < carry->count; i++) {
        file_port *output = port_named(reading->outputs, carry->feeds[i].output);
        file_port *input = port_named(reading->inputs, carry->feeds[i].input);
        note_found(carry, 2 * i, output);
        note_found(carry, 2 * i + 1, input);
        if (output || input) carry_pair(reading, carry->feeds[i].input, output, input);
    }
}

static void carry_caches(file_reading *reading) {
    file_ports inputs = reading->inputs, outputs = reading->outputs;
    nb_charge(&reading->session, inputs.count, outputs.count);
    for (file_port *input = inputs.items; input < inputs.items + inputs.count; input++)
        for (file_port *output = outputs.items; output < outputs.items + outputs.count; output++) {
            if (!are_ends_of_a_cache(output, input)) continue;
            if (strstr(public_name(output), ".encoder.") && port_named(inputs, "use_cache_branch"))
                nb_refuse(
                    &reading->session,
                    "\"%s\" holds the cache only after a first step: name the outputs to carry",
                    public_name(output));
            carry_pair(reading, public_name(input), output, input);
        }
    note_found(reading->carry, 0, reading->carried_count);
    note_found(reading->carry, 1, reading->carried_count);
}

/* `flags` may be NULL, and otherwise has one for each port. */
static void close_up(file_ports *ports, bool *flags) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < ports->count; i++) {
        if (!ports->items[i].value) continue;
        if (flags) flags[kept] = flags[i];
        ports->items[kept++] = ports->items[i];
    }
    ports->count = kept;
}

void file_carry_ports(file_reading *reading) {
    if (!reading->carry) return;
    (reading->carry->feeds ? carry_feeds : carry_caches)(reading);
    close_up(&reading->inputs, reading->takes_batch);
    close_up(&reading->outputs, NULL);
}
