// Short ways to build and run models with the NNAPI objects.
'use strict';

const nn = require('nnapid').getNeuralNetworkContext();

const float32 = (...dimensions) => ({ type: nn.TENSOR_FLOAT32, dimensions });

class Builder {
  #count = 0;

  constructor(model) {
    this.model = model;
  }

  static async create(context = nn) {
    return new Builder(await context.createModel());
  }

  operand(type, value) {
    this.model.addOperand(type);
    if (value !== undefined) this.model.setOperandValue(this.#count, value);
    return this.#count++;
  }

  int(value) {
    return this.operand({ type: nn.INT32 }, Int32Array.of(value));
  }

  bool(value) {
    return this.operand({ type: nn.BOOL }, Uint8Array.of(value));
  }

  ints(dimensions, values) {
    return this.operand({ type: nn.TENSOR_INT32, dimensions }, Int32Array.from(values));
  }

  floats(dimensions, values) {
    return this.operand(float32(...dimensions), Float32Array.from(values));
  }

  subgraph(model) {
    const index = this.operand({ type: nn.MODEL });
    this.model.setOperandValueFromModel(index, model);
    return index;
  }

  operation(code, inputs, outputType) {
    const output = this.operand(outputType);
    this.model.addOperation(code, inputs, [output]);
    return output;
  }

  async finish(inputs, outputs) {
    this.model.identifyInputsAndOutputs(inputs, outputs);
    await this.model.finish();
    return this.model;
  }
}

async function compile(model, configure = () => {}) {
  const compilation = await model.createCompilation();
  configure(compilation);
  await compilation.finish();
  return compilation;
}

async function prepare(compilation, inputs, outputs) {
  const execution = await compilation.createExecution();
  inputs.forEach((view, index) => execution.setInput(index, view));
  outputs.forEach((view, index) => execution.setOutput(index, view));
  return execution;
}

/** Runs a model of one output, and gives that as a plain array. */
async function evaluate(model, inputs, output, configure) {
  const compilation = await compile(model, configure);
  await (await prepare(compilation, inputs, [output])).startCompute();
  compilation.release();
  return Array.from(output);
}

/** output = input + input */
async function doubler(size = 2) {
  const graph = await Builder.create();
  const input = graph.operand(float32(size));
  const sum = graph.operation(nn.ADD, [input, input, graph.int(nn.FUSED_NONE)], float32(size));
  return graph.finish([input], [sum]);
}

/** Adds its second input to 0 until that reaches its first, so a step of 0 never ends. */
async function counter() {
  const begin = async () => {
    const graph = await Builder.create();
    return [graph, [0, 1, 2].map(() => graph.operand(float32(1)))];
  };
  const [condition, tested] = await begin();
  const flag = { type: nn.TENSOR_BOOL8, dimensions: [1] };
  await condition.finish(tested, [condition.operation(nn.LESS, [tested[0], tested[1]], flag)]);

  const [body, carried] = await begin();
  const sum = body.operation(nn.ADD, [carried[0], carried[2], body.int(0)], float32(1));
  await body.finish(carried, [sum]);

  const [main, [start, limit, step]] = await begin();
  main.model.setOperandValue(start, Float32Array.of(0));
  const models = [main.subgraph(condition.model), main.subgraph(body.model)];
  condition.model.release();
  body.model.release();
  const total = main.operation(nn.WHILE, [...models, start, limit, step], float32(1));
  return main.finish([limit, step], [total]);
}

/** An execution that runs until its loop timeout, which is the longest there is. */
async function endlessExecution(compilation) {
  const inputs = [Float32Array.of(1), Float32Array.of(0)];
  const execution = await prepare(compilation, inputs, [new Float32Array(1)]);
  execution.setLoopTimeout(Infinity);
  return execution;
}

module.exports = {
  Builder,
  compile,
  counter,
  doubler,
  endlessExecution,
  evaluate,
  float32,
  nn,
  prepare,
};
