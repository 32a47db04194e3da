export { toJson as render } from '../../bundle/writer.js';
