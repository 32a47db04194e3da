// The little that is known of languages that have no folder.
import type { Ecosystem } from './ecosystem.js';

export const others: Ecosystem = { runnerFiles: { hooks: ['**/{.rspec,phpunit.xml*}'] } };
