/** The hosts that a task's `setup` needs. */
export const MAVEN_HOSTS = ['repo.maven.apache.org:443'];
export const GRADLE_HOSTS = [...MAVEN_HOSTS, 'plugins.gradle.org:443', 'plugins-artifacts.gradle.org:443'];
