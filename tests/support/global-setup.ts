import { openEngine } from '../../src/sandbox/engines.js';

async function whyNot(name, variable) {
  if (variable && !process.env[variable]) return `${variable} is not set`;
  try {
    await (await openEngine(name)).image(undefined, console.log);
    return null;
  } catch (error) {
    return error.message.replace(/\s+/g, ' ');
  }
}

/** Finds out once which engines work, and builds their images. */
export default async function setup(project) {
  const bubblewrap = await whyNot('bubblewrap');
  project.provide('absent', {
    docker: await whyNot('docker', 'DOCKER_HOST'),
    podman: await whyNot('podman', 'CONTAINER_HOST'),
    bubblewrap,
    'bubblewrap-user': process.getuid() === 0 ? bubblewrap : 'only root can test as both root and another user',
  });
}
