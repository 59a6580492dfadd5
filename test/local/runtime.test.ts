import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { localSetupFile } from '../../server/local/local-setup.ts';
import { needing, test } from '../support/test.ts';
import { type FakeBuild, fakeScript, Machine, sha256 } from './machine.ts';

const OWN = ['setup', '--yes', '--model', 'own.gguf'];
const CPU = 'ubuntu';
const VULKAN = 'ubuntu-vulkan';
const CUDA = 'ubuntu-cuda-12.8';
const ON_CUDA = { device: 'CUDA0: RTX 4060' };
const ON_VULKAN = { device: 'Vulkan0: RTX 4060 (NVIDIA)' };
const PLAIN = { vectors: 'SSE3' };

/** The archives here are Linux's. */
const onLinux: typeof test = (...args) => needing('Linux', process.platform === 'linux', () => test(...args));

/** Serves a release with these builds. `corrupt` names one whose archive differs from its digest. */
function publish(machine: Machine, builds: Record<string, FakeBuild>, corrupt?: string) {
  const assets = Object.entries(builds).flatMap(([flavour, build]) => {
    const asset = (prefix: string, file: string, script: string) => {
      const name = `${prefix}llama-b1-bin-${flavour}-${process.arch}.tar.gz`;
      const folder = machine.path(`${name}.files`);
      machine.addProgram(file, script, join(folder, `${prefix}llama-b1`));
      const archive = execFileSync('tar', ['-czf', '-', `${prefix}llama-b1`], { cwd: folder });
      machine.hub.routes[`/${name}`] = archive;
      const digest = `sha256:${sha256(flavour === corrupt ? 'other' : archive)}`;
      return {
        name,
        size: archive.length,
        digest,
        browser_download_url: `${machine.env.HF_ENDPOINT}/${name}`,
      };
    };
    const server = asset('', 'llama-server', fakeScript('llama-server', build));
    return flavour.includes('cuda') ? [server, asset('cudart-', 'libcudart.so.12', '')] : [server];
  });
  machine.hub.routes['/releases'] = JSON.stringify([{ assets: [] }, { assets }]);
}

async function nvidiaMachine(driver = '12.8', capability = '8.9') {
  const machine = await Machine.create();
  machine.addProgram('nvidia-smi', `[ -n "$1" ] && echo ${capability} || echo "| CUDA Version: ${driver} |"`);
  return machine;
}

function folderInUse({ environment }: Machine) {
  const setup = localSetupFile(environment).read();
  return setup?.kind === 'managed' ? dirname(setup.program) : '';
}

const programs = ({ environment }: Machine) =>
  readdirSync(join(environment.dataDir, 'programs')).filter((name) => name !== 'passed-over.json');

onLinux('the official build comes before a package manager, and its size before the question', async () => {
  const machine = await Machine.create();
  machine.addProgram('micromamba', 'exit 1');
  publish(machine, { [CPU]: {}, [CUDA]: ON_CUDA });
  const declined = await machine.llma(['setup', '--model', 'own.gguf'], 'n\n');
  assert.match(
    declined.stderr,
    /official CPU build \((\d+ B)\), or else micromamba \(.* or more\)\nDownload \1, and/,
  );
  assert.deepEqual(machine.hub.requests, ['/releases']);
  assert.match((await machine.llma(OWN)).stderr, /100% of.*CPU with AVX2.*Ready/s);
  assert.deepEqual(programs(machine), ['llama.cpp-cpu']);
});

onLinux("CUDA's runtime lands beside the server, and a card that CUDA 13 dropped gets CUDA 12", async () => {
  const machine = await nvidiaMachine('13.5', '6.1');
  publish(machine, { [CPU]: {}, [CUDA]: ON_CUDA, 'ubuntu-cuda-13.5': { fails: 'load' } });
  assert.match((await machine.llma(OWN)).stderr, /CUDA on RTX 4060.*Ready/s);
  assert.deepEqual(readdirSync(folderInUse(machine)).sort(), ['libcudart.so.12', 'llama-server']);
});

onLinux("ROCm is chosen where AMD's toolkit is", async () => {
  const machine = await Machine.create();
  machine.addProgram('rocminfo', '');
  publish(machine, { [CPU]: {}, [VULKAN]: ON_VULKAN, 'ubuntu-rocm-10.0': { device: 'ROCm0: RX 7600' } });
  await machine.llma(OWN);
  assert.equal(basename(folderInUse(machine)), 'llama.cpp-rocm');
});

const FAILURES: [FakeBuild, RegExp][] = [
  [{ fails: 'start' }, /does not start \(error while loading shared libraries/],
  [{}, /sees no CUDA device/],
  [{ ...ON_CUDA, fails: 'load' }, /unsupported toolchain/],
];
for (const [build, cause] of FAILURES) {
  onLinux(`a build that fails with ${cause} gives way to the next, and is not fetched again`, async () => {
    const machine = await nvidiaMachine();
    publish(machine, { [CPU]: {}, [VULKAN]: ON_VULKAN, [CUDA]: build });
    assert.match((await machine.llma(OWN)).stderr, cause);
    assert.deepEqual(programs(machine), ['llama.cpp-vulkan']);
    machine.hub.requests.length = 0;
    assert.match((await machine.llma(['setup'])).stderr, /^Already set up/);
    assert.deepEqual(machine.hub.requests, []);
  });
}

onLinux(
  'Vulkan is dropped when it is software, or slower than the processor, until it is asked for',
  async () => {
    const cases: [FakeBuild, RegExp][] = [
      [{ device: 'Vulkan0: llvmpipe (LLVM 15)' }, /sees no Vulkan device/],
      [
        { ...ON_VULKAN, gpuSpeed: 0.5 },
        /the GPU reads 40 and writes 4.8 .* the processor reads 80 and writes 9.5/,
      ],
    ];
    for (const [build, cause] of cases) {
      const machine = await nvidiaMachine();
      publish(machine, { [CPU]: {}, [VULKAN]: build });
      assert.match((await machine.llma(OWN)).stderr, cause);
      assert.deepEqual(programs(machine), ['llama.cpp-cpu']);
      if (!build.gpuSpeed) continue;
      assert.match((await machine.llma(['doctor'])).stdout, /✓ local\/own back end: CPU.*\n.*--backend/);
      assert.match((await machine.llma(['setup', '--yes', '--backend', 'vulkan'])).stderr, /Ready: own/);
      assert.deepEqual(programs(machine), ['llama.cpp-vulkan']);
    }
  },
);

onLinux('--backend holds for later runs, and one that cannot be had changes nothing', async () => {
  const machine = await nvidiaMachine();
  publish(machine, { [CPU]: {}, [CUDA]: ON_CUDA });
  await machine.llma([...OWN, '--backend', 'cpu']);
  const missing = await machine.llma(['setup', '--yes', '--backend', 'rocm']);
  assert.match(missing.stderr, /no official build with that back end/);
  assert.match((await machine.llma(['setup', '--yes'])).stderr, /^Already set up/);
  assert.deepEqual([missing.code, programs(machine)], [1, ['llama.cpp-cpu']]);
});

onLinux(
  'a wrong digest is never run: the package manager steps in, and a later setup tries again',
  async () => {
    const machine = await Machine.create();
    const program = machine.addProgram(
      'llama-server',
      fakeScript('llama-server', PLAIN),
      machine.path('package'),
    );
    machine.addProgram('conda', `mkdir -p "$4/bin"; cp "${program}" "$4/bin"`);
    publish(machine, { [CPU]: {} }, CPU);
    assert.match((await machine.llma(OWN)).stderr, /checksum.*from conda.*Ready/s);
    assert.deepEqual(programs(machine), ['llama.cpp']);
    publish(machine, { [CPU]: {} });
    await machine.llma(['setup', '--yes']);
    assert.deepEqual(programs(machine), ['llama.cpp-cpu']);
  },
);

onLinux("the release's slow install still works, and the doctor and setup lead to a faster one", async () => {
  const machine = await Machine.create();
  const { dataDir } = machine.environment;
  const bin = join(dataDir, 'programs', 'llama.cpp', 'bin');
  const program = machine.addProgram('llama-server', fakeScript('llama-server', PLAIN), bin);
  const chat = { name: 'own', path: machine.path('own.gguf'), contextTokens: 4096, args: ['--mlock'] };
  const stored = { version: 1, kind: 'managed', id: 'a1', program, chat };
  mkdirSync(dataDir, { recursive: true });
  writeFileSync(join(dataDir, 'local-model.json'), JSON.stringify(stored));

  const { stdout } = await machine.llma(['doctor']);
  assert.match(
    stdout,
    /! local\/own back end: CPU without its wide vector.*\n.*"llma setup".*official CPU build/,
  );
  assert.match(stdout, /✓ local\/own speed: it reads 80 and writes 9.5 tokens a second/);
  assert.match((await machine.llma(['setup'])).stderr, /cannot be had \(.*403\)\.\nAlready set up/);

  publish(machine, { [CPU]: {} });
  const declined = await machine.llma(['setup'], 'n\n');
  assert.match(declined.stderr, /To make it faster.*Already set up/s);
  assert.deepEqual([declined.code, folderInUse(machine)], [0, bin]);

  await machine.llma(['setup'], 'y\n');
  assert.deepEqual([programs(machine), existsSync(program)], [['llama.cpp-cpu'], false]);
  assert.deepEqual(
    (localSetupFile(machine.environment).read() as typeof stored & { kind: 'managed' }).chat,
    chat,
  );
  assert.match((await machine.llma(['doctor'])).stdout, /✓ local\/own back end: CPU with AVX2/);
});

onLinux(
  "a faster copy on PATH is taken without a download, and the user's slow one is not deleted",
  async () => {
    const machine = await Machine.create();
    const slow = machine.addProgram('llama-server', fakeScript('llama-server', PLAIN));
    await machine.llma(OWN);
    const fast = machine.addProgram('llama-server', fakeScript('llama-server'), machine.path('fast'));
    machine.env.PATH = `${dirname(fast)}:${machine.env.PATH}`;
    machine.hub.requests.length = 0;
    assert.ok((await machine.llma(['doctor'])).stdout.includes(`switch to ${fast}`));
    assert.match((await machine.llma(['setup'])).stderr, /Ready/);
    assert.deepEqual(
      [folderInUse(machine), existsSync(slow), machine.hub.requests],
      [dirname(fast), true, []],
    );
  },
);

onLinux('on a processor with no vector instructions, the official build is fetched only once', async () => {
  const machine = await Machine.create();
  publish(machine, { [CPU]: PLAIN });
  await machine.llma(OWN);
  assert.match((await machine.llma(['setup'])).stderr, /^Already set up/);
});

test('the doctor notices an option that turns the GPU off', async () => {
  const machine = await Machine.create();
  machine.addProgram('llama-server', fakeScript('llama-server', ON_CUDA));
  await machine.llma(OWN);
  machine.env.LLAMA_ARG_N_GPU_LAYERS = '0';
  assert.match(
    (await machine.llma(['doctor'])).stdout,
    /back end: CPU with AVX2, because an option turns off RTX/,
  );
});

onLinux(
  'the build in use outlives a day without its device, and is replaced only by one that works',
  async () => {
    const machine = await nvidiaMachine();
    publish(machine, { [CUDA]: ON_CUDA });
    await machine.llma(OWN);
    const folder = folderInUse(machine);
    machine.addProgram('llama-server', fakeScript('llama-server'), folder);
    publish(machine, { [CUDA]: {} });
    assert.match((await machine.llma(['setup', '--yes'])).stderr, /sees no CUDA device.*Already set up/s);
    assert.deepEqual([folderInUse(machine), programs(machine)], [folder, ['llama.cpp-cuda']]);
    publish(machine, { [CUDA]: ON_CUDA });
    assert.match((await machine.llma(['setup', '--yes'])).stderr, /CUDA on RTX 4060.*Ready/s);
    assert.deepEqual([folderInUse(machine), programs(machine)], [`${folder}.2`, ['llama.cpp-cuda.2']]);
  },
);

onLinux('a build that cannot run here is remembered although no other works', async () => {
  const machine = await nvidiaMachine();
  publish(machine, { [CPU]: { fails: 'start' }, [CUDA]: {} });
  assert.equal((await machine.llma(OWN)).code, 1);
  publish(machine, { [CPU]: {}, [CUDA]: {} });
  machine.hub.requests.length = 0;
  assert.match((await machine.llma(OWN)).stderr, /Ready/);
  assert.doesNotMatch(machine.hub.requests.join(), /cuda/);
});

onLinux('a build that cannot load one model is tried again for the next', async () => {
  const machine = await nvidiaMachine();
  publish(machine, { [CPU]: {}, [CUDA]: { ...ON_CUDA, fails: 'load' } });
  await machine.llma(OWN);
  publish(machine, { [CPU]: {}, [CUDA]: ON_CUDA });
  machine.write('small.gguf', 'GGUF small');
  await machine.llma(['setup', '--yes', '--model', 'small.gguf']);
  assert.deepEqual(programs(machine), ['llama.cpp-cuda']);
});
