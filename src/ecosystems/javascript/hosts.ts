/** The hosts that a task's `setup` needs. */
export const NPM_HOSTS = ['registry.npmjs.org:443'];
export const YARN_HOSTS = [...NPM_HOSTS, 'registry.yarnpkg.com:443'];
