/** The hosts that a task's `setup` needs. */
export const PIP_HOSTS = ['pypi.org:443', 'files.pythonhosted.org:443'];
