// The runners that need nothing installed.
import { describeRunner, describeTask } from './conformance.js';
import { nodeTest, nodeTestInScript, nodeTestOfModules } from './runners/javascript.js';
import { pythonScript, unittest, unittestOfComparisons, unittestOfWildcards } from './runners/python.js';

describeRunner('node:test', nodeTest);
describeTask('node:test, started by a script', nodeTestInScript);
describeTask('node:test, on modules and with its report redirected', nodeTestOfModules);
describeRunner('unittest', unittest);
describeTask('unittest, on a task about wildcards', unittestOfWildcards);
describeTask('unittest, on a task about comparisons', unittestOfComparisons);
describeTask('a Python script', pythonScript);
