// The hosts that each package manager needs in a task's `setup`.
export const NPM_HOSTS = ['registry.npmjs.org:443'];
export const YARN_HOSTS = [...NPM_HOSTS, 'registry.yarnpkg.com:443'];
export const PIP_HOSTS = ['pypi.org:443', 'files.pythonhosted.org:443'];
export const GO_HOSTS = ['proxy.golang.org:443', 'sum.golang.org:443', 'storage.googleapis.com:443'];
export const CARGO_HOSTS = ['index.crates.io:443', 'static.crates.io:443'];
export const MAVEN_HOSTS = ['repo.maven.apache.org:443'];
