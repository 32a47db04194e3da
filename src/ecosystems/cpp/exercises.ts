import { shellLine } from '../../common/shell.js';
import { type ExerciseLanguage, holding, namesOf } from '../exercises.js';

export const exercises: ExerciseLanguage = {
  name: 'cpp',
  extension: '.cpp',
  manifest: 'CMakeLists.txt',
  testPaths: ['*_test.cpp'],
  fixed: ['test/**'],
  libraries: 'It is compiled as C++17, with warnings as errors. Add no library that the instructions do not name.',
  needs: 'a C++ compiler',
  ignored: 'build/\n*.o\na.out\n',
  // CMakeLists.txt takes the names of the files from that of its folder, and so cannot work in /workspace.
  adapt: ({ repo, tests, note }) => {
    const own = [...repo, ...tests].filter((file) => !file.path.startsWith('test/'));
    if (holding(own, /#include [<"]boost\//).length > 0) note("It needs Boost's headers.");
    const sources = shellLine(namesOf([...repo, ...tests], /^[^/]+\.cpp$/).map((file) => `./${file}`));
    const flags = '-std=c++17 -Wall -Wextra -Wpedantic -Werror -pthread -DEXERCISM_RUN_ALL_TESTS';
    return {
      repo: repo.filter((file) => file.path !== 'CMakeLists.txt'),
      tests,
      settings: {
        setup: { commands: ['c++ -std=c++17 -c test/tests-main.cpp -o "$TRIALBOX_DEPS/catch.o"'], inputs: ['test'] },
        build: `c++ ${flags} ${sources} "$TRIALBOX_DEPS/catch.o" -o /tmp/tests`,
        tests: { format: 'junit', hidden: '/tmp/tests --reporter junit --out "$TRIALBOX_REPORT"' },
      },
    };
  },
};
