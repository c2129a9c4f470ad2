// The part that counts whole stacks and named frames, by one rule for prec's text and perf's.

import { join } from 'node:path';
import { PERF_RECORD } from './inputs.js';
import { ROOT, isInstalled, printRow, shell } from './measure.js';

const RUNTIMES = join(ROOT, 'tests/fixtures/runtimes');
const JAVA_FLAGS = '-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit';
const COMPILE = 'g++ -O2 -c "$ROOT/samples/mix.cc" -o /dev/null';

const PROGRAMS = [
    { tool: 'g++', command: COMPILE },
    { tool: '/usr/bin/python3', command: `/usr/bin/python3 "${RUNTIMES}/bakery.py" 2000` },
    {
        tool: 'rustc',
        build: `rustc -O -o bakery "${RUNTIMES}/bakery.rs"`,
        command: './bakery 1000',
    },
    { tool: 'node', command: `node --perf-basic-prof "${RUNTIMES}/bakery.js" 2000` },
    {
        tool: 'javac',
        build: `javac -d . "${RUNTIMES}/Bakery.java"`,
        command: `java ${JAVA_FLAGS} Bakery 2000`,
    },
];

/** Reaching main or a thread's first function is enough: frame pointers lead no further. */
const ROOT_FRAME = /^(_start|__libc_start_\w+|_dl_start\w*|start_thread|_*clone3?)\b/;
const UNNAMED = /^\[/;

const withPrec = (options) => (command) => `prec -q --no-inline -e cpu-clock:u ${options} -- ${command}`;
const withPerf = (options) => (command) =>
    `${PERF_RECORD}:u -F 997 ${options} -o stacks.data -- ${command} >&2 && ` +
    'perf script --no-inline --max-stack 1000 -i stacks.data';

function printShares(name, recording) {
    const text = shell(`${recording} | tee stacks.txt`);
    shell(`{ grep -o '/tmp/perf-[0-9]*\\.map' stacks.txt || true; } | sort -u | xargs -r rm -f`);
    shell('rm -f stacks.txt stacks.data isolate-*.log');
    const chains = text
        .split('\n\n')
        .map((sample) => Array.from(sample.matchAll(/^\t *[0-9a-f]+ (.*)/gm), (match) => match[1]))
        .filter((stack) => stack.length);
    const frames = chains.flat().filter((frame) => !frame.startsWith('[truncated]'));
    const share = (list, isGood) =>
        `${((100 * list.filter(isGood).length) / list.length).toFixed(1).padStart(6)}%`;
    printRow(
        name,
        `${share(chains, (stack) => stack.some((frame) => ROOT_FRAME.test(frame)))} whole`,
        `${share(frames, (frame) => !UNNAMED.test(frame))} named`,
    );
}

export function stacks() {
    for (const { tool, build, command } of PROGRAMS) {
        console.log(command.replaceAll(`${ROOT}`, ''));
        if (!isInstalled(tool)) {
            printRow('skipped', `not on PATH: ${tool}`);
            continue;
        }
        if (build) shell(build);
        printShares('prec', withPrec('')(command));
        for (const options of isInstalled('perf') ? ['-g', '--call-graph dwarf'] : [])
            printShares(`perf record ${options}`, withPerf(options)(command));
    }

    console.log('g++, by the size of the copy');
    for (const size of [8192, 16384, 32768, 65528]) {
        const options = `--call-graph dwarf,${size}`;
        printShares(`prec ${options}`, withPrec(options)(COMPILE));
    }
}
