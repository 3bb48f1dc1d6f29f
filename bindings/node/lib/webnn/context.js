// ML and MLContext.
'use strict';

const { setImmediate: nextTurn } = require('node:timers/promises');

const { codes } = require('../constants');
const { native } = require('../native');
const { byteLengthOf, bytesFor, bytesForTensor, toDescriptor } = require('./descriptor');
const { graphs } = require('./graph');
const idl = require('./idl');
const { Slots } = require('./slots');
const { TensorState, tensors } = require('./tensor');
const { Timeline } = require('./timeline');

/** @typedef {{timeline: Timeline, preference: number, accelerated: boolean}} ContextState */

const toUsage = idl.dictionary({ readable: Boolean, writable: Boolean });
const toNamedTensors = idl.record(tensors.of);

/**
 * @template T
 * @param {string} method
 * @param {() => T} allocate
 */
function allocating(method, allocate) {
  try {
    return allocate();
  } catch (error) {
    throw new DOMException(`${method}: ${Object(error).message}`, 'UnknownError');
  }
}

/**
 * It takes a turn of the event loop, in which the collector can free those that were dropped.
 * @param {TensorState} tensor
 */
const deliver = (tensor) => tensor.timeline.pending.add(nextTurn(tensors.create(tensor)));

class MLContext {
  constructor() {
    throw idl.illegalConstructor();
  }

  get accelerated() {
    return contexts.of(this).accelerated;
  }

  get lost() {
    return contexts.of(this).timeline.lost;
  }

  opSupportLimits() {
    contexts.of(this);
    return JSON.parse(native.webnnLimits());
  }

  /** @param {unknown} options */
  async createTensor(options) {
    const method = 'createTensor';
    const { timeline } = contexts.of(this);
    const descriptor = toDescriptor(options, `${method}: descriptor`);
    const usage = toUsage(options, `${method}: descriptor`);
    timeline.requireAlive(method);
    const size = byteLengthOf(descriptor, method);
    return deliver(allocating(method, () => new TensorState(timeline, descriptor, size, usage)));
  }

  /**
   * @param {unknown} options
   * @param {unknown} inputData
   */
  async createConstantTensor(options, inputData) {
    const method = 'createConstantTensor';
    const { timeline } = contexts.of(this);
    const descriptor = toDescriptor(options, `${method}: descriptor`);
    const source = idl.bufferSource(inputData, `${method}: inputData`);
    timeline.requireAlive(method);
    const size = byteLengthOf(descriptor, method);
    const constantBytes = bytesFor(source, descriptor.dataType, size, method);
    return deliver(
      allocating(method, () => new TensorState(timeline, descriptor, size, { constantBytes })),
    );
  }

  /**
   * @param {unknown} target
   * @param {unknown} inputData
   */
  writeTensor(target, inputData) {
    const { timeline } = contexts.of(this);
    const tensor = tensors.of(target, 'writeTensor: tensor');
    const source = idl.bufferSource(inputData, 'writeTensor: inputData');
    tensor.requireUsable(timeline, 'writeTensor: the tensor');
    if (!tensor.writable) throw new TypeError('writeTensor: the tensor is not writable');
    tensor.write(bytesForTensor(source, tensor, 'writeTensor'));
  }

  /**
   * @param {unknown} source
   * @param {unknown[]} rest The buffer to read into, if any.
   */
  async readTensor(source, ...rest) {
    const method = 'readTensor';
    const { timeline } = contexts.of(this);
    const tensor = tensors.of(source, `${method}: tensor`);
    const into = rest.length > 0 && idl.bufferSource(rest[0], `${method}: outputData`);
    tensor.requireUsable(timeline, `${method}: the tensor`);
    if (!tensor.readable) throw new TypeError(`${method}: the tensor is not readable`);
    const target = into && bytesForTensor(into, tensor, method);
    const copy = await allocating(method, () => tensor.read());
    if (!target) return copy.buffer;
    if (target.length === 0) throw new TypeError(`${method}: outputData has been detached`);
    target.set(copy);
    return undefined;
  }

  /**
   * @param {unknown} graph
   * @param {unknown} inputs
   * @param {unknown} outputs
   */
  dispatch(graph, inputs, outputs) {
    const { timeline } = contexts.of(this);
    graphs
      .of(graph, 'dispatch: graph')
      .dispatch(
        timeline,
        toNamedTensors(inputs, 'dispatch: inputs'),
        toNamedTensors(outputs, 'dispatch: outputs'),
      );
  }

  destroy() {
    contexts.of(this).timeline.lose('destroy() was called');
  }
}

/** @type {Slots<ContextState>} */
const contexts = new Slots(MLContext);

const toContextOptions = idl.dictionary({
  accelerated: Boolean,
  powerPreference: idl.enumeration('default', 'high-performance', 'low-power'),
});

class ML {
  constructor() {
    throw idl.illegalConstructor();
  }

  /** @param {unknown} options */
  async createContext(options = {}) {
    entryPoints.of(this);
    const { accelerated = true, powerPreference } = toContextOptions(
      options,
      'createContext: options',
    );
    const handle = await native.webnnOpenContext().catch((error) => {
      throw new DOMException(`createContext: ${error.message}`, 'NotSupportedError');
    });
    const preference =
      powerPreference === 'low-power' ? codes.PREFER_LOW_POWER : codes.PREFER_FAST_SINGLE_ANSWER;
    return contexts.create({ timeline: new Timeline(handle), preference, accelerated });
  }
}

/** @type {Slots<object>} */
const entryPoints = new Slots(ML);

module.exports = { ML, MLContext, contexts, ml: entryPoints.create({}) };
