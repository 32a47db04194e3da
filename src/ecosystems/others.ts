// The little that is known of languages that have no folder.
import type { Ecosystem } from './ecosystem.js';

export const others: Ecosystem = {
  extensions: 'sh bash bats rb cs php pl t lua exs swift dart r'.split(' '),
  tools: { interpreter: /ruby|perl/ },
  runnerFiles: { hooks: ['**/{.rspec,phpunit.xml*}'] },
};
