// MLTensor.
'use strict';

const { native } = require('../native');
const { illegalConstructor } = require('./idl');
const { Slots } = require('./slots');
const { PendingPromises } = require('./timeline');

/** @typedef {import('../addon').Handle} Handle */

class TensorState {
  /**
   * Its memory in the engine, unless it is a constant or is destroyed.
   * @type {Handle | undefined}
   */
  #handle;
  /** @type {Uint8Array | undefined} */
  constantBytes;
  isDestroyed = false;
  #reads = new PendingPromises();
  #unfinishedJobs = 0;

  /**
   * @param {import('./timeline').Timeline} timeline
   * @param {import('./descriptor').Descriptor} descriptor
   * @param {number} byteLength
   * @param {{readable?: boolean, writable?: boolean, constantBytes?: Uint8Array}} options
   */
  constructor(timeline, descriptor, byteLength, { readable, writable, constantBytes }) {
    this.timeline = timeline;
    this.descriptor = descriptor;
    this.byteLength = byteLength;
    this.readable = readable ?? false;
    this.writable = writable ?? false;
    this.isConstant = constantBytes !== undefined;
    if (constantBytes) this.constantBytes = constantBytes.slice();
    else this.#handle = native.webnnCreateTensor(timeline.handle, byteLength);
    timeline.own(this);
  }

  get handle() {
    return /** @type {Handle} */ (this.#handle);
  }

  /**
   * @param {import('./timeline').Timeline} timeline
   * @param {string} what
   */
  requireUsable(timeline, what) {
    if (timeline !== this.timeline) throw new TypeError(`${what} belongs to another context`);
    if (this.isDestroyed) throw new TypeError(`${what} has been destroyed`);
  }

  /** @param {Promise<unknown>} job */
  usedBy(job) {
    const done = () => this.#unfinishedJobs--;
    this.#unfinishedJobs++;
    job.then(done, done);
  }

  /** @param {Uint8Array} bytes */
  write(bytes) {
    const { timeline, handle } = this;
    if (this.#unfinishedJobs === 0) native.webnnWriteNow(handle, bytes);
    else
      this.usedBy(
        timeline.post('writeTensor', () => native.webnnWrite(timeline.handle, handle, bytes)),
      );
  }

  /** Gives a copy, as it is once the work before it is done. */
  read() {
    const { timeline } = this;
    const copy = new Uint8Array(this.byteLength);
    const job = timeline.inTurn(native.webnnRead(timeline.handle, this.handle, copy));
    this.usedBy(job);
    return this.#reads.add(job.then(() => copy));
  }

  /** @param {string} reason */
  destroy(reason) {
    this.isDestroyed = true;
    this.#reads.reject(`readTensor: ${reason}`);
    if (this.#handle) native.release(this.#handle);
    this.#handle = this.constantBytes = undefined;
  }
}

class MLTensor {
  constructor() {
    throw illegalConstructor();
  }

  get dataType() {
    return tensors.of(this).descriptor.dataType;
  }

  get shape() {
    return tensors.of(this).descriptor.shape;
  }

  get readable() {
    return tensors.of(this).readable;
  }

  get writable() {
    return tensors.of(this).writable;
  }

  get constant() {
    return tensors.of(this).isConstant;
  }

  destroy() {
    tensors.of(this).destroy('the tensor has been destroyed');
  }
}

/** @type {Slots<TensorState>} */
const tensors = new Slots(MLTensor);

module.exports = { MLTensor, TensorState, tensors };
