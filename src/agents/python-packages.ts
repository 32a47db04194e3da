// conda-forge's packages that make a kit's Python, each by its place in the channel and its SHA-256.
type Pins = Readonly<Record<string, string>>;

export const PYTHON_VERSION = '3.12.13';
/** The minor version of the C library in `sysroot`. conda-forge's later ones do not run on older processors. */
export const GLIBC_MINOR = 28;

// prettier-ignore
export const PIP: Pins = {
  'noarch/pip-25.2-pyh8b19718_0': 'ec9ed3cef137679f3e3a68e286c6efd52144684e1be0b05004d9699882dadcdd',
};

// prettier-ignore
const X64: Pins = {
  'linux-64/python-3.12.13-h8ab3286_1_cpython': 'df3d1e5f972e79e78b61730c09135c795f6e7aa45b7777835c95f451e85eff0d',
  'noarch/sysroot_linux-64-2.28-h4ee821c_9': 'c47299fe37aebb0fcf674b3be588e67e4afb86225be4b0d452c7eb75c086b851',
  'linux-64/libgcc-16.2.0-ha9f2e26_7': 'e031634c3a928f9594eba868bc46ef5230d6571a364a0c63215b06c4563bfcea',
  'linux-64/libstdcxx-16.2.0-h934c35e_7': 'fa7018298629fc429971fffd6ecba3d27a7b02e4e890d6a93ea01ffebe8cb745',
  'linux-64/libzlib-1.3.2-h25fd6f3_3': 'eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736',
  'linux-64/openssl-3.6.5-h781a0a9_0': '9c1533f1cf784f0e250919c0c9762d0b0e6bc727a79290ffb7cea1ceca1d038c',
  'linux-64/libsqlite-3.54.1-h0737f62_100': '107ba2f9134b45a6fdaf8d2485f432e3a643fdfaf711a325d0c9139b580b3523',
  'linux-64/libffi-3.7.0-h81df57d_1': 'c8c7583ef063bc3c430f1d48298e5ad24f796a35c22ed5b14183325825a61106',
  'linux-64/libexpat-2.8.5-hd2095e1_0': '6de73033a7c5f712c9c5a54124e4581e025691029835e5bceaf10a333a7e7bc0',
  'linux-64/bzip2-1.0.8-hda65f42_10': '1a0d382c515ebf55f8ee1f38c8b81bc95af5c2acc42ad53b66bc5df932032f96',
  'linux-64/liblzma-5.8.3-hb03c661_1': '9787df8c22a59c9a70d3e5a10db9ad663485e75e9ccc3f09bd092cb7b95e0dab',
};

// prettier-ignore
const ARM64: Pins = {
  'linux-aarch64/python-3.12.13-h91f4b29_0_cpython': '61933478813f5fd96c89a00dd964201b0266d71d2e3bc4dd5679354056e46948',
  'noarch/sysroot_linux-aarch64-2.28-h585391f_9': '1bd2db6b2e451247bab103e4a0128cf6c7595dd72cb26d70f7fadd9edd1d1bc3',
  'linux-aarch64/libgcc-16.2.0-h205dda4_7': 'eae7a3449d5a3b5351c5427137c076cc3fc826645c7bfc42dc10772b783826f1',
  'linux-aarch64/libstdcxx-16.2.0-hef695bb_7': 'b241a3acfa9cdb1359112864a1241225533c92642de3000d52ae65ef5d3a9786',
  'linux-aarch64/libzlib-1.3.2-hdc9db2a_3': '76efa6cc9d7e6f5ee3bbca0939f64054af2bdfb3c3632531f8e633cf6c2ea41e',
  'linux-aarch64/openssl-3.6.5-he6ad1d5_0': '238136f1df197ecd89bafd728a34d0642176f3170423d13d8276746d675a9485',
  'linux-aarch64/libsqlite-3.53.4-h399dd60_1': 'fae75e68e9dbc3c90dcf93d4bae6315f1330c95aaf1404a721e8468266c23475',
  'linux-aarch64/libffi-3.5.2-h376a255_0': '3df4c539449aabc3443bbe8c492c01d401eea894603087fca2917aa4e1c2dea9',
  'linux-aarch64/libexpat-2.8.5-h4154aff_0': 'd155b9ee74abac0865095a66ebb008be967937a6deea6e7666ba01ead4a155fc',
  'linux-aarch64/bzip2-1.0.8-h4777abc_10': '24eacc8a20fd7c4616566178562bef7f9344eb4a8700cfc3180fa75a6ff9d39f',
  'linux-aarch64/liblzma-5.8.3-he30d5cf_1': 'f760669fd1cea27f689f411c0d5488e26ce50e382c9b63e4ad348f959850124a',
  'linux-aarch64/icu-78.3-py311h3512406_2': '54d921defd947adb58a90e10203d3bfe6c1f209f5f1a1ad2c6a9f7617f2fb59e',
};

/** By Node's name for the processor. `machine` is its name in a wheel's platform tag. */
export const PYTHONS: Partial<Record<string, { machine: string; loader: string; packages: Pins }>> = {
  x64: { machine: 'x86_64', loader: 'ld-linux-x86-64.so.2', packages: X64 },
  arm64: { machine: 'aarch64', loader: 'ld-linux-aarch64.so.1', packages: ARM64 },
};
