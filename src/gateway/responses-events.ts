import { isContextOverflow } from '../models/error-text.js';
import { type ResponsesItem, argumentsOf } from './responses-items.js';

/** Goes out in place of what is held back, so that the agent sees the model at work on a long call. */
export const KEEP_ALIVE = ':\n\n';

/** The calls whose text is streamed: the stem of their events, and the field that they fill. */
const STREAMED_CALLS: ReadonlyMap<string, [stem: string, field: string]> = new Map([
  ['function_call', ['response.function_call_arguments', 'arguments']],
  ['custom_tool_call', ['response.custom_tool_call_input', 'input']],
]);

/** What makes a response object a failed one. The code keeps an agent from sending an overlong request again. */
export function failure(message: string): object {
  const code = isContextOverflow(message) ? 'context_length_exceeded' : 'server_error';
  return { object: 'response', status: 'failed', output: [], error: { code, message } };
}

/** Words one stream of Responses events, numbered in the order in which the agent gets them. */
export class EventWriter {
  private sent = 0;

  event(type: string, fields: object): string {
    const data = JSON.stringify({ type, ...fields, sequence_number: this.sent++ });
    return `event: ${type}\ndata: ${data}\n\n`;
  }

  /** All the events of one call come from one item, so that they cannot disagree with it or with the record. */
  call(item: ResponsesItem, index: number): string {
    const announce = (stage: string, fields: object): string =>
      this.event(`response.output_item.${stage}`, { output_index: index, item: { ...item, ...fields } });
    const streamed = STREAMED_CALLS.get(item.type ?? '');
    if (streamed === undefined) return announce('added', {}) + announce('done', {});
    const [stem, field] = streamed;
    const [place, text] = [{ item_id: item.id ?? item.call_id, output_index: index }, argumentsOf(item)];
    return (
      announce('added', { [field]: '', status: 'in_progress' }) +
      this.event(`${stem}.delta`, { ...place, delta: text }) +
      this.event(`${stem}.done`, { ...place, name: item.name, [field]: text }) +
      announce('done', { [field]: text })
    );
  }
}
