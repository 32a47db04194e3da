/** The hosts that a task's `setup` needs. */
export const CARGO_HOSTS = ['index.crates.io:443', 'static.crates.io:443'];
