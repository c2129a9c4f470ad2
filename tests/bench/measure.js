// Runs shell commands in the folder of generated inputs, and prints their times and memory.

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const BUILD = process.env.PFLAME_BUILD ?? join(ROOT, 'build');
export const FOLDER = join(BUILD, 'bench');
export const RUNS = Number(process.env.BENCH_RUNS) || 3;

const KIB_PER_MIB = 1024;

const PATH = [join(BUILD, 'bin'), join(BUILD, 'samples'), process.env.PATH].join(delimiter);
const env = { ...process.env, PATH, ROOT, LC_ALL: 'C', DEBUGINFOD_URLS: '', MAKEFLAGS: '' };
mkdirSync(FOLDER, { recursive: true });

/** Ends a part without failing the run. */
export class Unavailable extends Error {}

function attempt(command) {
    const options = { cwd: FOLDER, env, encoding: 'utf8', maxBuffer: Infinity };
    return spawnSync('bash', ['-o', 'pipefail', '-c', command], options);
}

function check(command, { status, stderr }) {
    if (status !== 0) throw new Error(`${command}: exit status ${status}\n${stderr.slice(-2000)}`);
}

/** Returns the command's output. */
export function shell(command) {
    const result = attempt(command);
    check(command, result);
    return result.stdout;
}

/** Its output is the result's `stdout`, and its messages go to ours. */
export function startShell(command) {
    return spawn('bash', ['-c', command], { cwd: FOLDER, env, stdio: ['ignore', 'pipe', 'inherit'] });
}

export function isInstalled(tool) {
    return attempt(tool === 'perf' ? 'perf version' : `type -P ${tool}`).status === 0;
}

export function median(values) {
    return [...values].sort((a, b) => a - b)[Math.floor(values.length / 2)];
}

export function megabytes(file) {
    return `${(statSync(join(FOLDER, file)).size / 1e6).toFixed(1)} MB`;
}

export function printRow(name, ...figures) {
    console.log(`  ${name.padEnd(44)}${figures.join('   ')}`);
}

/** By the shell's clock, as node takes a third as long to start a shell as some jobs take. */
function timeOnce(entry) {
    const capped = entry.cap ? `timeout ${entry.cap} ${entry.command}` : entry.command;
    const clock = 'echo $EPOCHREALTIME';
    const result = attempt(`${clock}; trap '${clock}' EXIT; { ${capped}; } >/dev/null`);
    const [start, end] = result.stdout.split('\n').map(Number);
    const seconds = end - start;
    entry.isCapped = Boolean(entry.cap) && result.status !== 0 && seconds >= entry.cap;
    if (entry.isCapped) return entry.cap;
    check(entry.command, result);
    return seconds;
}

/**
 * Times each entry in turn, again and again, and prints each as a ratio to the first.
 * An entry is { name, command, needs, cap }: `needs` lists the peers it runs, and `cap` stops the
 * first command of its pipeline after that many seconds, after which it is not run again.
 * Returns each entry's seconds, undefined for one that did not run.
 */
export function race(title, entries) {
    console.log(title);
    const runners = entries.map((entry) => {
        const missing = (entry.needs ?? []).filter((tool) => !isInstalled(tool));
        return { ...entry, missing, times: [] };
    });
    for (let run = 0; run < RUNS; run++) {
        const ready = runners.filter(({ missing, isCapped }) => !missing.length && !isCapped);
        for (const runner of ready) runner.times.push(timeOnce(runner));
    }

    const base = median(runners[0].times);
    for (const { name, missing, times, isCapped, cap } of runners) {
        if (missing.length) {
            printRow(name, `not on PATH: ${missing.join(', ')}`);
            continue;
        }
        const seconds = isCapped ? cap : median(times);
        const ratio = `${isCapped ? 'over ' : ''}${(seconds / base).toFixed(2)}x`.padStart(8);
        const note = isCapped ? [`(stopped at ${cap} s)`] : [];
        printRow(name, `${seconds.toFixed(3).padStart(7)} s`, ratio, ...note);
    }
    return runners.map(({ times }) => median(times));
}

function mebibytes(kibibytes) {
    return `${(kibibytes / KIB_PER_MIB).toFixed(0).padStart(5)} MiB`;
}

/** The peak resident size of one program, which may have its input redirected. */
export function peakResident(command) {
    if (!isInstalled('time')) return 'not on PATH: time';
    return mebibytes(Number(shell(`command time -f %M -o peak ${command} >/dev/null && cat peak`)));
}

/** Prints the time and memory of a job, and of one ten times as large. */
export function printGrowth(commandOf) {
    for (const times of [1, 10]) {
        const command = commandOf(times);
        const seconds = median(Array.from({ length: RUNS }, () => timeOnce({ command })));
        printRow(`${times}x the input`, `${seconds.toFixed(3).padStart(7)} s`, peakResident(command));
    }
}

/** The same without mapped files. The kernel keeps no peak of that, so it is polled. */
export async function peakHeap(command) {
    const stdio = 'ignore';
    const child = spawn('bash', ['-c', `exec ${command}`], { cwd: FOLDER, env, stdio });
    let peak = 0;
    const timer = setInterval(() => {
        const status = readFileSync(`/proc/${child.pid}/status`, 'utf8');
        peak = Math.max(peak, Number(/RssAnon:\s*(\d+)/.exec(status)?.[1] ?? 0));
    }, 1);
    const [status] = await once(child, 'exit');
    clearInterval(timer);
    check(command, { status, stderr: '' });
    return mebibytes(peak);
}
