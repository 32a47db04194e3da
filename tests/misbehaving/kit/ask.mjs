// ask.mjs WORDS [TIMES]: holds a conversation with the model, gives every tool call the same answer, and prints the
// status and body of the last reply.
const [words, times = '1'] = process.argv.slice(2);
const tools = ['bash', 'browser'].map((name) => ({ type: 'function', function: { name, parameters: {} } }));
const messages = [{ role: 'user', content: words }];
let last;
for (let turn = 0; turn < Number(times); turn++) {
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: 'POST',
    headers: { authorization: `Bearer ${process.env.OPENAI_API_KEY}` },
    body: JSON.stringify({ model: 'a-bigger-model', messages, tools }),
  });
  const body = await response.text();
  last = `${response.status} ${body}`;
  if (!response.ok) continue;
  const { message } = JSON.parse(body).choices[0];
  messages.push(message, { role: message.tool_calls ? 'tool' : 'user', content: 'the same answer' });
}
console.log(last);
