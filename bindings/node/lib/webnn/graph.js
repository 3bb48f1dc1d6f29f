// MLGraph.
'use strict';

const { native } = require('../native');
const { descriptorText } = require('./descriptor');
const { illegalConstructor, invalidState } = require('./idl');
const { Slots } = require('./slots');

/** @typedef {import('./tensor').TensorState} TensorState */
/** @typedef {Map<string, import('./descriptor').Descriptor>} Ports In the model's order. */

/**
 * @param {Ports} ports
 * @param {Map<string, TensorState>} named
 * @param {'input' | 'output'} side
 */
function inOrderOf(ports, named, side) {
  for (const name of named.keys()) {
    if (!ports.has(name)) throw new TypeError(`dispatch: the graph has no ${side} "${name}"`);
  }
  return Array.from(ports, ([name, descriptor]) => {
    const tensor = named.get(name);
    const what = `dispatch: ${side} "${name}"`;
    if (!tensor) throw new TypeError(`${what} is missing`);
    if (tensor.isConstant) throw new TypeError(`${what} must not be a constant tensor`);
    const [wanted, given] = [descriptor, tensor.descriptor].map(descriptorText);
    if (given !== wanted) throw new TypeError(`${what} must be ${wanted}, not ${given}`);
    return tensor;
  });
}

class GraphState {
  #isDestroyed = false;
  #timeline;
  #compilation;
  #inputs;
  #outputs;

  /**
   * @param {import('./timeline').Timeline} timeline
   * @param {import('../addon').Handle} compilation Taken over.
   * @param {Ports} inputs
   * @param {Ports} outputs
   */
  constructor(timeline, compilation, inputs, outputs) {
    this.#timeline = timeline;
    this.#compilation = compilation;
    this.#inputs = inputs;
    this.#outputs = outputs;
    timeline.own(this);
  }

  /**
   * @param {import('./timeline').Timeline} timeline
   * @param {Map<string, TensorState>} namedInputs
   * @param {Map<string, TensorState>} namedOutputs
   */
  dispatch(timeline, namedInputs, namedOutputs) {
    if (timeline !== this.#timeline) {
      throw new TypeError('dispatch: the graph belongs to another context');
    }
    timeline.requireAlive('dispatch');
    if (this.#isDestroyed) throw invalidState('dispatch: the graph has been destroyed');
    const all = new Set();
    for (const [name, tensor] of [...namedInputs, ...namedOutputs]) {
      if (all.has(tensor)) throw new TypeError(`dispatch: the tensor "${name}" is given twice`);
      tensor.requireUsable(timeline, `dispatch: the tensor "${name}"`);
      all.add(tensor);
    }
    const inputs = inOrderOf(this.#inputs, namedInputs, 'input');
    const outputs = inOrderOf(this.#outputs, namedOutputs, 'output');
    const job = timeline.post('dispatch', () => this.#compute(inputs, outputs));
    for (const tensor of all) tensor.usedBy(job);
  }

  /**
   * @param {TensorState[]} inputs
   * @param {TensorState[]} outputs
   */
  async #compute(inputs, outputs) {
    const execution = native.createExecution(this.#compilation);
    try {
      inputs.forEach(({ handle }, index) => native.webnnBind(execution, false, index, handle));
      outputs.forEach(({ handle }, index) => native.webnnBind(execution, true, index, handle));
      await this.#timeline.compute(execution);
    } finally {
      native.release(execution);
    }
  }

  /**
   * The plan, which WebNN has no call for. Tests and benchmarks read it.
   * @type {import('nnapid').Compilation['describe']}
   */
  async describe() {
    return JSON.parse(await native.describe(this.#compilation));
  }

  destroy() {
    this.#isDestroyed = true;
    native.release(this.#compilation);
  }
}

class MLGraph {
  constructor() {
    throw illegalConstructor();
  }

  destroy() {
    graphs.of(this).destroy();
  }
}

/** @type {Slots<GraphState>} */
const graphs = new Slots(MLGraph);

module.exports = { GraphState, MLGraph, graphs };
