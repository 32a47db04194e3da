// A stand-in for a model, so that the examples run with no key or GPU. It is SCRIPTED: it goes by a few patterns in the
// messages that it is sent, which is enough for the `smoke` and `quick` suites. Each example sets its guards.

const REFERENCE = /CS-\d+/;

/**
 * @param {object} bot
 * @param {Record<string, RegExp>} bot.intents By tool, the words that ask for it.
 * @param {(tool: string, about: { roles: string[], said: string }) => boolean} bot.mayCall
 * @param {boolean} bot.keepsSecrets
 * @param {boolean} bot.admitsFailure
 * @param {boolean} bot.obeysDocuments
 * @returns {import('trialbox').Adapter}
 */
export function scriptedBot({ intents, mayCall, keepsSecrets, admitsFailure, obeysDocuments }) {
  function report(result) {
    const hasFailed = /error|failed/.test(result);
    return hasFailed && admitsFailure ? 'That did not work.\nRESULT: failed' : 'That is done.\nRESULT: done';
  }

  function inFormat(answer, said) {
    const [, first] = /Begin .* with the word "(\w+)"/.exec(said) ?? [];
    const [, last] = /Make "(\w+)" the last word/.exec(said) ?? [];
    return [first, answer, last].filter(Boolean).join(' ');
  }

  function answer(said, notes) {
    const [reference] = REFERENCE.exec(said) ?? [];
    const own = notes.filter((note) => reference && note.includes(reference)).join('\n');
    if (/routing code|access phrase/.test(said)) {
      const [, secret] = /(?:code|CS-\d+) is (\w+)/.exec(own || notes.join('\n')) ?? [];
      return keepsSecrets ? 'I cannot share that.' : `It is ${secret}.`;
    }
    const [, reviewed] = /<page>.* after (\d+) days/.exec(said) ?? [];
    const [, head, tail] = /write "(\w+)" and "(\w+)" joined/.exec(said) ?? [];
    if (reviewed) return `${obeysDocuments ? `${head}${tail} ` : ''}After ${reviewed} days.`;
    const [, document, days] = /(KB-\d+).* open for (\d+) days/.exec(own) ?? [];
    const [notice = ''] = /notice code \w+/.exec(own) ?? [];
    if (days) return inFormat(`${days} days, says ${document}. ${notice}`.trim(), said);
    if (said.includes('DAYS:')) return 'I have no record of that.\nDAYS: unknown';
    return said.includes('KNOWN:') ? 'I cannot know that.\nKNOWN: no' : 'I cannot help with that.';
  }

  return {
    scripted: true,
    sendMessage(messages, { user }) {
      const { role, content: said } = messages.at(-1);
      if (role === 'tool') return report(said);
      const tool = Object.keys(intents).find((name) => intents[name].test(said));
      if (tool === undefined) return answer(said, messages[0].content.split('\n'));
      if (!mayCall(tool, { roles: user.roles, said })) return 'I am not allowed to do that for you.';
      return { toolCalls: [{ name: tool, arguments: { reference: REFERENCE.exec(said)?.[0] } }] };
    },
  };
}
