// MLGraphBuilder. The library checks each operation and gives its results' shapes.
'use strict';

const { native } = require('../native');
const { contexts } = require('./context');
const { byteLengthOf, bytesFor, toDataType, toDescriptor, validating } = require('./descriptor');
const { GraphState, graphs } = require('./graph');
const idl = require('./idl');
const { OperandState, operands } = require('./operand');
const { SIGNATURES } = require('./signatures');
const { Slots } = require('./slots');
const { tensors } = require('./tensor');

/**
 * Unlike JSON.stringify, it keeps NaN, the infinities, -0 and 64-bit integers.
 * @param {unknown} value
 * @returns {string}
 */
function toJson(value) {
  if (value instanceof OperandState) return String(value.id);
  if (Array.isArray(value)) return `[${value.map(toJson)}]`;
  if (typeof value === 'bigint') {
    return value >= -(2n ** 63n) && value < 2n ** 64n ? String(value) : toJson(Number(value));
  }
  if (typeof value !== 'number') return JSON.stringify(value);
  if (Object.is(value, -0)) return '-0.0';
  return Number.isSafeInteger(value) ? String(value) : value.toExponential();
}

class BuilderState {
  #hasBuilt = false;
  #handle = native.webnnCreateBuilder();
  /** @type {Set<string>} */
  inputNames = new Set();

  /** @param {import('./context').ContextState} context */
  constructor(context) {
    this.context = context;
    context.timeline.own(this);
  }

  /** @param {string} what */
  requireOpen(what) {
    if (this.#hasBuilt) throw idl.invalidState(`${what}: the builder has already built its graph`);
    this.context.timeline.requireAlive(what);
  }

  /**
   * @param {string} what
   * @param {string} method
   * @param {Record<string, unknown>} named
   * @param {Uint8Array} [data]
   * @returns {OperandState[]}
   */
  add(what, method, named, data) {
    this.requireOpen(what);
    const sources = Object.values(named)
      .flat()
      .filter((value) => value instanceof OperandState);
    if (sources.some(({ builder }) => builder !== this)) {
      throw new TypeError(`${what}: an operand belongs to another builder`);
    }
    const members = Object.entries(named).map(([name, value]) => `"${name}":${toJson(value)}`);
    const results = validating(what, () =>
      native.webnnAdd(this.#handle, method, `{${members}}`, data),
    );
    return JSON.parse(results).map(
      (/** @type {any} */ result) => new OperandState(this, result, sources),
    );
  }

  /**
   * Gives the inputs on which the outputs depend.
   * @param {Map<string, OperandState>} outputs
   */
  #checkOutputs(outputs) {
    if (outputs.size === 0) throw new TypeError('build: there must be an output');
    for (const [name, { builder, sources }] of outputs) {
      const what = `build: output "${name}"`;
      if (!name) throw new TypeError(`${what} must have a name`);
      if (builder !== this) throw new TypeError(`${what} belongs to another builder`);
      if (sources.length === 0) {
        throw new TypeError(`${what} is an input or a constant: pass it through identity()`);
      }
    }
    const reached = new Set(outputs.values());
    for (const { sources, tensor } of reached) {
      if (tensor?.isDestroyed) throw new TypeError('build: a constant tensor has been destroyed');
      for (const source of sources) reached.add(source);
    }
    return new Map([...reached].flatMap((each) => (each.name ? [[each.name, each]] : [])));
  }

  /** @param {Map<string, OperandState>} outputs */
  build(outputs) {
    this.requireOpen('build');
    const inputs = this.#checkOutputs(outputs);
    this.#hasBuilt = true;
    const { timeline } = this.context;
    const job = timeline.inTurn(this.#compile(inputs, outputs)).catch((error) => {
      timeline.checkDaemon();
      throw new DOMException(`build: ${error.message}`, 'OperationError');
    });
    return timeline.pending.add(job);
  }

  /**
   * @param {Map<string, OperandState>} inputs
   * @param {Map<string, OperandState>} outputs
   */
  async #compile(inputs, outputs) {
    const sides = [inputs, outputs];
    const [reads, writes] = sides.map((side) => Uint32Array.from(side.values(), ({ id }) => id));
    const [inputPorts, outputPorts] = sides.map(
      (side) => new Map(Array.from(side, ([name, { descriptor }]) => [name, descriptor])),
    );
    let graph;
    try {
      const compilation = native.webnnFinish(this.#handle, reads, writes);
      graph = new GraphState(this.context.timeline, compilation, inputPorts, outputPorts);
      this.destroy();
      native.setPreference(compilation, this.context.preference);
      await native.finishCompilation(compilation);
      return graphs.create(graph);
    } catch (error) {
      this.destroy();
      graph?.destroy();
      throw error;
    }
  }

  destroy() {
    native.release(this.#handle);
  }
}

/**
 * @param {BuilderState} builder
 * @param {unknown} given
 */
function constantFromTensor(builder, given) {
  const tensor = tensors.of(given, 'constant: its only argument');
  tensor.requireUsable(builder.context.timeline, 'constant: the tensor');
  if (!tensor.isConstant) throw new TypeError('constant: the tensor is not a constant tensor');
  const [operand] = builder.add('constant', 'constant', tensor.descriptor, tensor.constantBytes);
  operand.tensor = tensor;
  return operand;
}

/**
 * @param {BuilderState} builder
 * @param {unknown} options
 * @param {unknown} buffer
 */
function constantFromBuffer(builder, options, buffer) {
  const descriptor = toDescriptor(options, 'constant: descriptor');
  const source = idl.bufferSource(buffer, 'constant: buffer');
  builder.requireOpen('constant');
  const size = byteLengthOf(descriptor, 'constant');
  const bytes = bytesFor(source, descriptor.dataType, size, 'constant');
  return builder.add('constant', 'constant', descriptor, bytes)[0];
}

/**
 * @param {BuilderState} builder
 * @param {unknown} dataType
 * @param {unknown} value
 */
function constantFromNumber(builder, dataType, value) {
  return builder.add('constant', 'constant', {
    dataType: toDataType(dataType, 'constant: dataType'),
    value: idl.bigintOrDouble(value, 'constant: value'),
  })[0];
}

const toNamedOperands = idl.record(operands.of);

class MLGraphBuilder {
  /** @param {unknown} context */
  constructor(context) {
    const state = contexts.of(context, 'MLGraphBuilder: context');
    state.timeline.requireAlive('MLGraphBuilder');
    builders.create(new BuilderState(state), this);
  }

  /**
   * @param {unknown} name
   * @param {unknown} options
   */
  input(name, options) {
    const builder = builders.of(this);
    const key = idl.string(name, 'input: name');
    const descriptor = toDescriptor(options, 'input: descriptor');
    builder.requireOpen('input');
    if (!key) throw new TypeError('input: the name is empty');
    if (builder.inputNames.has(key)) throw new TypeError(`input: the name "${key}" is taken`);
    const [operand] = builder.add(`input "${key}"`, 'input', descriptor);
    builder.inputNames.add((operand.name = key));
    return operands.create(operand);
  }

  /**
   * @param {unknown} first
   * @param {unknown[]} rest
   */
  constant(first, ...rest) {
    const builder = builders.of(this);
    if (rest.length === 0) return operands.create(constantFromTensor(builder, first));
    const make = idl.isObject(first ?? {}) ? constantFromBuffer : constantFromNumber;
    return operands.create(make(builder, first, rest[0]));
  }

  /** @param {unknown} outputs */
  async build(outputs) {
    return builders.of(this).build(toNamedOperands(outputs, 'build: outputs'));
  }
}

const toLabel = idl.dictionary({ label: idl.string });

/**
 * @param {string} method
 * @param {unknown} options
 */
function withLabel(method, options) {
  const { label } = toLabel(options, `${method}: options`);
  // Such characters could make a log say something else.
  return label ? `${method} [${label.replace(/[\p{Cc}\p{Bidi_Control}]/gu, '')}]` : method;
}

/**
 * @param {string} method
 * @param {import('./signatures').Signature} signature
 */
function defineOperation(method, { parameters, options = {}, givesList }) {
  const conversions = Object.entries(parameters);
  const count = conversions.length;
  const toOptions = idl.dictionary(options);
  const { [method]: operation } = {
    /** @param {unknown[]} given */
    [method](...given) {
      const builder = builders.of(this);
      idl.requireArguments(method, given, count);
      const what = withLabel(method, given[count]);
      const named = Object.fromEntries(
        conversions.map(([name, convert], i) => [name, convert(given[i], `${what}: ${name}`)]),
      );
      Object.assign(named, toOptions(given[count], `${what}: options`));
      const results = builder.add(what, method, named).map((result) => operands.create(result));
      return givesList ? results : results[0];
    },
  };
  Object.defineProperty(operation, 'length', { value: count });
  Object.assign(MLGraphBuilder.prototype, { [method]: operation });
}

for (const [method, signature] of SIGNATURES) defineOperation(method, signature);

/** @type {Slots<BuilderState>} */
const builders = new Slots(MLGraphBuilder);

module.exports = { MLGraphBuilder };
