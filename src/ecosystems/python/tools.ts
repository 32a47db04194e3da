import type { Tools } from '../tools.js';
import { copyOfPython } from './host-python.js';

export const tools: Tools = {
  builtIn: {
    program: 'python3',
    debianPackages: ['python3', 'python3-venv'],
    target: '/opt/trialbox/python',
    copy: copyOfPython,
  },
  variables: (cache, image) => ({
    PYTHONPYCACHEPREFIX: `${cache}/python`,
    PYTEST_ADDOPTS: `${image.PYTEST_ADDOPTS ?? ''} -o cache_dir=${cache}/pytest`.trim(),
  }),
  // Compiled files then lie beside the installed packages, and are kept with them.
  inSetupAndTrial: { PYTHONPYCACHEPREFIX: '' },
  inSetup: {
    PIP_DISABLE_PIP_VERSION_CHECK: '1',
    // The system's own packages are read-only anyway.
    PIP_BREAK_SYSTEM_PACKAGES: '1',
    // A compiled file then names its source by content, not by time, so that installs can share it. Zips start in 1980.
    SOURCE_DATE_EPOCH: '315532800',
  },
  inTrial: { UV_NO_SYNC: '1' },
  homes: [
    { name: 'PYTHONUSERBASE', folder: '' },
    { name: 'UV_PYTHON_INSTALL_DIR', folder: 'uv-python' },
  ],
  caVariables: ['REQUESTS_CA_BUNDLE', 'PIP_CERT'],
  kept: ['**/{*.egg-info,_version.py}'],
  unremarkable: ['**/{__pycache__,uv.lock}'],
  folders: {
    litter: ['__pycache__', '.pytest_cache', '.mypy_cache', '.ruff_cache'],
    caches: ['__pycache__', '*.egg-info'],
    packages: ['site-packages'],
    marksOfPackages: ['pyvenv.cfg', '*.dist-info'],
    marksOfEnvironment: ['pyvenv.cfg'],
  },
  compiled: ['**/__pycache__'],
  interpreter: /python[\d.]*/,
  builtInRunner: /python3[\d.]* -m unittest/,
};
