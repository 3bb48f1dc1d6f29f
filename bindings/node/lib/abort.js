'use strict';

/**
 * One listener serves all the work on a signal, because Node warns of a leak past ten.
 * @type {WeakMap<AbortSignal, Set<() => void>>}
 */
const callbacksBySignal = new WeakMap();

/**
 * @param {AbortSignal} signal Not aborted yet.
 * @param {() => void} callback
 * @returns {() => void} Stops listening.
 */
function onAbort(signal, callback) {
  const callbacks = callbacksBySignal.get(signal) ?? new Set();
  if (!callbacksBySignal.has(signal)) {
    callbacksBySignal.set(signal, callbacks);
    signal.addEventListener('abort', () => callbacks.forEach((each) => each()), { once: true });
  }
  callbacks.add(callback);
  return () => callbacks.delete(callback);
}

/**
 * Settles as `work` does, or rejects with the signal's reason as soon as that aborts.
 * @template T
 * @param {Promise<T>} work
 * @param {AbortSignal | undefined} signal Not aborted yet.
 * @param {() => void} [stop] Asks the work to end.
 * @returns {Promise<T>}
 */
function abortable(work, signal, stop) {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const forget = onAbort(signal, () => {
      stop?.();
      reject(signal.reason);
    });
    work.finally(forget).then(resolve, reject);
  });
}

module.exports = { abortable, onAbort };
