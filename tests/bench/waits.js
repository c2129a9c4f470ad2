// The part that measures what recording waits costs a server, and how much of them it loses.

import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import {
    BUILD,
    FOLDER,
    RUNS,
    Unavailable,
    isInstalled,
    median,
    printRow,
    shell,
    startShell,
} from './measure.js';

const REQUESTS = 150000;
/** A request takes a third as long on one CPU, and left to itself the kernel may choose either. */
const SCENES = [
    { title: 'one connection, from another CPU', clients: 1, clientCpu: 1 },
    { title: 'one connection, from the same CPU', clients: 1, clientCpu: 0 },
    { title: '50 connections, from another CPU', clients: 50, clientCpu: 1 },
];
const POOL = `"${join(BUILD, 'tests/programs/switches')}" pool 2000 30`;

/** Over loopback, as clients come. Each request of a single client is a wait of the server's. */
async function requestsASecond(prefix, { clients, clientCpu }, port) {
    const command = `taskset -c 0 redis-server --bind 127.0.0.1 --port ${port} --save '' --logfile /dev/null`;
    const server = startShell(prefix ? `${prefix} -- ${command} | pcollapse >/dev/null` : `exec ${command}`);
    const exit = once(server, 'exit');
    server.stdout.resume();
    try {
        shell(`timeout 10 sh -c 'until redis-cli -p ${port} ping 2>&1 | grep -q PONG; do sleep 0.1; done'`);
        const csv = shell(`taskset -c ${clientCpu} redis-benchmark -p ${port} -c ${clients} -n ${REQUESTS} -t get --csv`);
        return Number(/"GET","([\d.]+)"/.exec(csv)[1]);
    } finally {
        shell(`redis-cli -p ${port} shutdown nosave`);
        await exit;
    }
}

async function redis(scene, port) {
    console.log(`Redis, ${REQUESTS} GETs over ${scene.title}`);
    const modes = ['', 'prec -q', 'prec -q --wall', 'prec -q --off-cpu', 'prec -q --off-cpu --wakers'];
    const rates = modes.map(() => []);
    for (let run = 0; run < RUNS; run++)
        for (const [index, mode] of modes.entries())
            rates[index].push(await requestsASecond(mode, scene, port));
    for (const [index, mode] of modes.entries()) {
        const rate = median(rates[index]);
        const kept = ((100 * rate) / median(rates[0])).toFixed(0);
        printRow(mode.replace(' -q', '') || 'alone', `${rate.toFixed(0).padStart(7)} a second`, `${kept.padStart(3)}%`);
    }
}

function pool() {
    console.log('2,000 threads that wake together, 30 times; of the lives that they timed');
    shell(`prec -q --wall -- ${POOL} 2>lives | pcollapse >pool.folded`);
    const read = (file) => readFileSync(join(FOLDER, file), 'utf8');
    const lives = 1000 * Number(/worker (\d+)/.exec(read('lives'))[1]);
    const percentIn = (pattern) => {
        const lines = read('pool.folded').split('\n').filter((line) => pattern.test(line));
        const sum = lines.reduce((all, line) => all + Number(line.split(' ').at(-1)), 0);
        return `${((100 * sum) / lives).toFixed(2).padStart(7)}%`;
    };
    printRow('in samples', percentIn(/^worker;/));
    printRow('in those with the whole stack', percentIn(/^worker;clone3?;.*;work_in_pool/));
    for (const file of ['lives', 'pool.folded']) rmSync(join(FOLDER, file));
}

async function freePort() {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    const { port } = server.address();
    await once(server.close(), 'close');
    return port;
}

export async function waits() {
    if (process.getuid() !== 0) throw new Unavailable('not root');
    pool();
    if (!isInstalled('redis-server')) throw new Unavailable('not on PATH: redis-server');
    const port = await freePort();
    for (const scene of SCENES) await redis(scene, port);
}
