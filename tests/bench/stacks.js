// The part that counts whole stacks and named frames, by one rule for prec's text and perf's.

import { join } from 'node:path';
import { PERF_RECORD } from './inputs.js';
import { ROOT, isInstalled, printRow, shell } from './measure.js';

const RUNTIMES = join(ROOT, 'tests/fixtures/runtimes');
const JAVA_FLAGS = '-XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit';
const COMPILE = '-O2 -c "$ROOT/samples/mix.cc" -o /dev/null';

/** A project that asks for no package, so that its build needs no network. */
const DOTNET_PROJECT = `<Project Sdk="Microsoft.NET.Sdk">
    <PropertyGroup>
        <OutputType>Exe</OutputType>
        <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
        <UseAppHost>false</UseAppHost>
        <NuGetAudit>false</NuGetAudit>
    </PropertyGroup>
</Project>`;
const DOTNET_BUILD = [
    'mkdir -p dotnet/.home',
    'cd dotnet',
    'cp "$ROOT/tests/bench/Bakery.cs" .',
    `echo '${DOTNET_PROJECT}' >Bakery.csproj`,
    'export HOME=$PWD/.home DOTNET_GENERATE_ASPNET_CERTIFICATE=false',
    'export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1',
    'dotnet build --disable-build-servers -c Release --source . -o out >&2',
].join(' && ');

const PROGRAMS = [
    { tool: 'g++', command: `g++ ${COMPILE}` },
    { tool: 'clang++', command: `clang++ ${COMPILE}` },
    { tool: 'rustc', command: `rustc -O --emit obj -o bakery.o "${RUNTIMES}/bakery.rs"` },
    { tool: 'go', command: `go build -a -o /dev/null "${RUNTIMES}/bakery.go"` },
    { tool: 'openssl', command: 'openssl speed -seconds 1 -evp aes-128-gcm' },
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
    {
        tool: 'dotnet',
        build: DOTNET_BUILD,
        command: 'env DOTNET_PerfMapEnabled=3 dotnet dotnet/out/Bakery.dll 30',
    },
];

/** Reaching main or a thread's first function is enough: frame pointers lead no further. */
const ROOT_FRAME = /^(_start|__libc_start_\w+|_dl_start\w*|start_thread|(__GI)?_*clone3?)\b/;
/** Where Go's goroutines and threads start, and where a thread leaves one for the scheduler. */
const GO_ROOT_FRAME = /^runtime\.(goexit|rt0_go|mstart|mcall|morestack)\b/;
const isRoot = (frame) => ROOT_FRAME.test(frame) || GO_ROOT_FRAME.test(frame);
const UNNAMED = /^\[/;

const withPrec = (command) => `prec -q --no-runtimes --no-inline -e cpu-clock:u -- ${command}`;
const withPerf = (options, command) =>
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
        `${share(chains, (stack) => stack.some(isRoot))} whole`,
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
        printShares('prec', withPrec(command));
        for (const options of isInstalled('perf') ? ['-g', '--call-graph dwarf'] : [])
            printShares(`perf record ${options}`, withPerf(options, command));
    }
}
