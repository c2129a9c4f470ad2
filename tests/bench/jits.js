// The part that profiles real Java and node programs: the slowdown, and the result beside the
// runtime's own profiler. JAVA and NODE choose other builds.

import { join } from 'node:path';
import { printAgreement, toShares } from './agreement.js';
import { ROOT, printRow, race, shell } from './measure.js';

const MODULES = join(ROOT, 'tests/node_modules');
const JDK_SOURCES = '/usr/lib/jvm/openjdk-17/lib/src.zip';
const TOMCAT = '/usr/share/java/tomcat10-embed-core.jar:/usr/share/java/tomcat10-annotations-api.jar';
const COPY_RULES = `rm -rf rules && cp -r "${MODULES}/eslint/lib/rules" rules`;

const count = (counts, key, more = 1) => counts.set(key, (counts.get(key) ?? 0) + more);

/** It sees only threads that are running Java code, and all of that only with DebugNonSafepoints. */
const JFR = {
    name: 'JFR at 1000 Hz',
    program: process.env.JAVA ?? 'java',
    object: '[java]',
    flags: "-XX:StartFlightRecording=filename=peer.jfr,settings=none,'+jdk.ExecutionSample#enabled=true','+jdk.ExecutionSample#period=1ms'",
    exactFlags: '-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints',
    /** Our key for a stack, leaf last, or undefined for one that the peer does not sample. */
    keyOf: (frames) => /^(\S+) \(\w+\.java\)$/.exec(frames.at(-1))?.[1],
    readCounts() {
        const text = shell('jfr print --events jdk.ExecutionSample --stack-depth 1 peer.jfr');
        const leaves = [...text.matchAll(/stackTrace = \[\n\s*([^(\s]+)/g)];
        return leaves.reduce((counts, [, leaf]) => count(counts, leaf), new Map());
    },
};

/** It samples the main thread, and gives native code to the function that called it. */
const CPU_PROF = {
    name: '--cpu-prof at 1000 Hz',
    program: process.env.NODE ?? 'node',
    object: '[js]',
    flags: '--cpu-prof --cpu-prof-name peer.json',
    exactFlags: '',
    keyOf(frames) {
        if (frames.some((frame) => /Heap::(CollectGarbage|PerformGarbageCollection)/.test(frame))) return undefined;
        const leaf = frames.map((frame) => /^(.+) \((.*[.:].*)\)$/.exec(frame)).findLast(Boolean);
        return leaf && scriptKey(leaf[1], leaf[2]);
    },
    readCounts() {
        const { nodes, samples } = JSON.parse(shell('cat peer.json'));
        const byId = new Map(nodes.map((node) => [node.id, node]));
        for (const node of nodes) for (const child of node.children ?? []) byId.get(child).parent = node;
        const counts = new Map();
        for (const id of samples) {
            let node = byId.get(id);
            while (node && !node.callFrame.url) node = node.parent;
            if (node) count(counts, scriptKey(node.callFrame.functionName, node.callFrame.url));
        }
        return counts;
    },
};

/** The tools qualify names and paths in their own ways, and name anonymous functions differently. */
function scriptKey(name, file) {
    const own = /([\w$]+)$/.exec(name)?.[1] ?? 'anonymous';
    return `${own} ${file.replace(/.*\//, '').replace(/:\d+$/, '')}`;
}

export const SHOP = {
    name: 'Tomcat and a client of it',
    prepare: `javac -cp ${TOMCAT} -d shop "${ROOT}/tests/bench/jits/Shop.java"`,
    operands: `-cp shop:${TOMCAT} Shop 40000`,
    peer: JFR,
};

export const ESLINT = {
    name: 'eslint checking its own rules',
    prepare: COPY_RULES,
    operands: `"${MODULES}/eslint/bin/eslint.js" --no-config-lookup --no-inline-config --rule '{indent: 1, no-unused-vars: 1}' --quiet rules`,
    peer: CPU_PROF,
};

const PROGRAMS = [
    {
        name: 'One busy thread in Java',
        prepare: `javac -d cakes "${ROOT}/tests/fixtures/java/Cakes.java"`,
        operands: '-cp cakes Cakes 400',
        peer: JFR,
        isTimedOnly: true,
    },
    {
        name: 'fib(43) in node',
        prepare: 'true',
        operands: "-e 'const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2)); fib(43)'",
        peer: CPU_PROF,
        isTimedOnly: true,
    },
    {
        name: 'javac compiling java.util and java.time',
        prepare: `mkdir -p jdk && cd jdk && jar xf ${JDK_SOURCES} java.base/java/{util,time}`,
        operands:
            "com.sun.tools.javac.Main -nowarn -Xmaxwarns 1 -proc:none -d jdk/classes --patch-module java.base=jdk/java.base $(find jdk -name '*.java')",
        peer: JFR,
    },
    SHOP,
    {
        name: "tsc compiling eslint's rules",
        prepare: COPY_RULES,
        operands: `"${MODULES}/typescript/lib/tsc.js" --allowJs --noResolve --typeRoots none --target es2015 --outDir compiled rules/*.js`,
        peer: CPU_PROF,
    },
    ESLINT,
];

function ourCounts(folded, peer) {
    const counts = new Map();
    for (const [, stack, weight] of folded.matchAll(/^([^#].*) (\d+)$/gm)) {
        const key = peer.keyOf(stack.split(';'));
        if (key) count(counts, key, Number(weight));
    }
    return counts;
}

function printResult({ operands, peer }) {
    const folded = shell(`prec -- ${peer.program} ${operands} 2>messages | tee jit.txt | pcollapse --count`);
    console.log(`  ${shell('tail -n 1 messages').trim()}`);
    const frames = shell(`grep -F '(${peer.object})' jit.txt && rm jit.txt`).trim().split('\n');
    const named = frames.filter((frame) => !frame.includes(' [unknown] ')).length;
    printRow("named of the runtime's frames", `${((100 * named) / frames.length).toFixed(2)}%`);
    shell(`${peer.program} ${peer.exactFlags} ${peer.flags} ${operands} >&2`);
    printAgreement(toShares(ourCounts(folded, peer)), toShares(peer.readCounts()));
}

export function jits() {
    for (const { name, prepare, operands, peer, isTimedOnly } of PROGRAMS) {
        if (shell(`(${prepare}) >/dev/null 2>&1 || echo lacking`)) {
            console.log(`${name}: skipped, as it is not installed`);
            continue;
        }
        race(name, [
            { name: 'the bare program', command: `${peer.program} ${operands}` },
            { name: 'prec at 997 Hz, to SVG', command: `prec -q -- ${peer.program} ${operands} | pcollapse | pflame` },
            { name: 'prec --no-runtimes', command: `prec -q --no-runtimes --no-hold -- ${peer.program} ${operands}` },
            { name: peer.name, command: `${peer.program} ${peer.flags} ${operands}` },
        ]);
        if (!isTimedOnly) printResult({ operands, peer });
    }
}
