import type { Reply, ReplyReader } from './wire.js';

export type ProseKind = 'reasoning' | 'text';

/** What the readers share that read a chat completion, and word it in another format. */
export abstract class ChatTranslation {
  private readonly passed = { reasoning: 0, text: 0 };

  constructor(protected readonly chat: ReplyReader) {}

  get reply(): Reply {
    return this.chat.reply;
  }

  get isOver(): boolean {
    return this.chat.isOver;
  }

  get endsNameless(): boolean {
    return this.chat.endsNameless ?? false;
  }

  /** Whatever the reply has gained of this kind since the last time. */
  protected gained(kind: ProseKind): string {
    const text = this.reply[kind].slice(this.passed[kind]);
    this.passed[kind] += text.length;
    return text;
  }
}
