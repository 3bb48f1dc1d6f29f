// Daemons on loopback behind an HAProxy of their own.
'use strict';

const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');

const { startDaemon, startServer, temporaryFolder } = require('./daemon');

async function freeEndpoint() {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return `127.0.0.1:${port}`;
}

async function startReplicas(count) {
  const replicas = [];
  while (replicas.length < count) replicas.push(await startDaemon(`tcp:${await freeEndpoint()}`));

  const front = await freeEndpoint();
  const configuration = path.join(temporaryFolder(), 'haproxy.cfg');
  const lines = [
    'listen nnapid',
    'mode tcp',
    `bind ${front}`,
    'option redispatch 1',
    ...['connect', 'client', 'server'].map((phase) => `timeout ${phase} 1m`),
    ...replicas.map(({ address }, i) => `server replica${i} ${address.replace('tcp:', '')}`),
  ];
  fs.writeFileSync(configuration, `${lines.join('\n')}\n`);
  const proxy = await startServer(
    '/usr/sbin/haproxy',
    ['-db', '-f', configuration],
    `tcp:${front}`,
  );

  return {
    address: proxy.address,
    kill: (index) => replicas[index].stop('SIGKILL'),
    restart: async (index) => void (replicas[index] = await startDaemon(replicas[index].address)),
    stop: () => Promise.all([proxy, ...replicas].map((server) => server.stop('SIGKILL'))),
  };
}

module.exports = { startReplicas };
