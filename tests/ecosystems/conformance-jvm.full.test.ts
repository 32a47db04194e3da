// In a file of their own, so that they run beside the other runners.
import { describeRunner } from './conformance.js';
import { GRADLE, gradle, maven } from './runners/jvm.js';

process.env.PATH = `${GRADLE}:${process.env.PATH}`;

describeRunner('Maven with JUnit 4', maven);
describeRunner('Gradle with JUnit 5', gradle);
