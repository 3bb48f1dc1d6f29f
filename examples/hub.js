// Finds a model's files in a folder, or downloads them from Hugging Face into ~/.cache/nnapid-examples.
'use strict';

const fs = require('node:fs/promises');
const os = require('node:os');
const path = require('node:path');

const { Tokenizer } = require('@huggingface/tokenizers');

/** @param {string} file */
const exists = (file) =>
  fs.access(file).then(
    () => true,
    () => false,
  );

/**
 * The path of one of a model's files, downloaded unless the model is a folder.
 * @param {string} model
 * @param {string} name
 */
async function modelFile(model, name) {
  if (await exists(model)) return path.join(model, name);
  if (!/^\w[\w.-]*\/\w[\w.-]*$/.test(model)) throw new Error(`there is no folder ${model}`);
  const cache = process.env.XDG_CACHE_HOME || path.join(os.homedir(), '.cache');
  const file = path.join(cache, 'nnapid-examples', model, name);
  if (await exists(file)) return file;
  const url = `https://huggingface.co/${model}/resolve/main/${name}`;
  console.error(`Downloading ${url}`);
  const response = await fetch(url);
  if (!response.ok || !response.body) throw new Error(`${url}: status ${response.status}`);
  await fs.mkdir(path.dirname(file), { recursive: true });
  const partial = `${file}.${process.pid}`;
  try {
    await fs.writeFile(partial, response.body);
    await fs.rename(partial, file);
  } finally {
    await fs.rm(partial, { force: true });
  }
  return file;
}

/** @param {string} model */
async function loadTokenizer(model) {
  /** @param {string} name */
  const read = async (name) => JSON.parse(await fs.readFile(await modelFile(model, name), 'utf8'));
  return new Tokenizer(await read('tokenizer.json'), await read('tokenizer_config.json'));
}

module.exports = { loadTokenizer, modelFile };
