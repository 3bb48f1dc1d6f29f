'use strict';

const { MLGraphBuilder, ml } = require('nnapid/webnn');

const float32 = (...shape) => ({ dataType: 'float32', shape });

/** Readable and writable. */
async function tensorOf(context, { dataType, shape }, data) {
  const tensor = await context.createTensor({ dataType, shape, readable: true, writable: true });
  if (data) context.writeTensor(tensor, data);
  return tensor;
}

const floatsOf = async (context, tensor) => [...new Float32Array(await context.readTensor(tensor))];

/** y = 2 x. */
function doubler(context, descriptor) {
  const builder = new MLGraphBuilder(context);
  const x = builder.input('x', descriptor);
  return builder.build({ y: builder.add(x, x) });
}

/** Starts work that would take minutes, and gives the tensor that it writes. */
async function startLongWork(context) {
  const builder = new MLGraphBuilder(context);
  const x = builder.input('x', float32(1024, 1024));
  const graph = await builder.build({ y: builder.matmul(builder.matmul(x, x), x) });
  const [input, y] = [await tensorOf(context, x), await tensorOf(context, x)];
  for (let i = 0; i < 2000; i++) context.dispatch(graph, { x: input }, { y });
  return y;
}

/** `make(builder, input)` gives the output; `input(descriptor, data)` adds one that it needs. */
async function compute(context, make) {
  const builder = new MLGraphBuilder(context);
  const given = [];
  const y = make(builder, (descriptor, data) =>
    builder.input(`${given.push([descriptor, data]) - 1}`, descriptor),
  );
  const graph = await builder.build({ y });
  const inputs = await Promise.all(given.map((each) => tensorOf(context, ...each)));
  const output = await tensorOf(context, y);
  context.dispatch(graph, { ...inputs }, { y: output });
  const bytes = await context.readTensor(output);
  for (const each of [graph, output, ...inputs]) each.destroy();
  return bytes;
}

module.exports = {
  MLGraphBuilder,
  compute,
  doubler,
  float32,
  floatsOf,
  ml,
  startLongWork,
  tensorOf,
};
