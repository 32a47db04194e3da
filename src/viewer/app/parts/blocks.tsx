// The blocks that views are built of.
import type { ComponentChildren, VNode } from 'preact';
import type { Gap } from '../../documents.js';
import { boot } from '../data.js';
import { Icon, type IconName } from './icon.js';

export type Tone = 'good' | 'bad' | 'warn' | 'info' | 'plain';
type Children = { children?: ComponentChildren };

interface CardProps extends Children {
  title: ComponentChildren;
  hint?: ComponentChildren;
  aside?: ComponentChildren;
}

export function Card({ title, hint, aside, children }: CardProps): VNode {
  return (
    <section class="card">
      <header>
        <div>
          <h2>{title}</h2>
          {hint && <p class="hint">{hint}</p>}
        </div>
        {aside}
      </header>
      {children}
    </section>
  );
}

export function Notice({ tone, children }: Children & { tone: Tone }): VNode {
  return (
    <div class={`notice ${tone}`} role="note">
      <Icon name={tone === 'bad' || tone === 'warn' ? 'alert' : 'info'} />
      <div>{children}</div>
    </div>
  );
}

export function Empty({ icon = 'box', title, children }: Children & { icon?: IconName; title: string }): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h3>{title}</h3>
      {children && <p>{children}</p>}
    </div>
  );
}

/** What follows the name of the missing thing, and the way to get at it. */
function explainGap({ gap, detail }: Gap): [state: string, cure: string] {
  const elsewhere = 'Open the run with "trialbox view".';
  switch (gap) {
    case 'withheld':
      return ['withheld', detail ?? `This ${boot.mode === 'file' ? 'page holds' : 'viewer serves'} metadata only.`];
    case 'encrypted':
      return ['encrypted', 'Open the run with "trialbox view --identity FILE".'];
    case 'absent':
      return ['not in this bundle', 'It was pruned, left out of an export, or never written.'];
    case 'left-out':
      return ['left out of this page', `That keeps the page small. ${elsewhere}`];
    case 'too-large':
      return [`too large to show (${detail})`, boot.mode === 'file' ? elsewhere : "It is in the trial's folder."];
    case 'unreadable':
      return ['unreadable', detail ?? ''];
  }
}

export function gapSentence(what: string, gap: Gap): string {
  const [state, cure] = explainGap(gap);
  return `${what} is ${state}. ${cure}`;
}

export function GapNotice({ what, gap }: { what: string; gap: Gap }): VNode {
  const [state, cure] = explainGap(gap);
  const icon = gap.gap === 'withheld' || gap.gap === 'encrypted' ? 'lock' : gap.gap === 'unreadable' ? 'alert' : 'box';
  return (
    <Empty icon={icon} title={`${what} is ${state}`}>
      {cure}
    </Empty>
  );
}

export type Fact = [label: string, value: ComponentChildren];

/** A fact with no value is left out. */
export function Facts({ facts }: { facts: Fact[] }): VNode {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value)
        .map(([label, value]) => (
          <div>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

interface TileProps extends Children {
  label: string;
  value: ComponentChildren;
  of?: string;
  tone?: Tone;
  href?: string;
}

export function Tile({ label, value, of, tone, href, children }: TileProps): VNode {
  const Box = href ? 'a' : 'div';
  return (
    <Box class="tile" href={href}>
      <span class="label">{label}</span>
      <span class={`value ${tone ?? ''}`}>
        {value}
        {of && <small> {of}</small>}
      </span>
      <span class="hint">{children}</span>
    </Box>
  );
}

/** Shares of a whole, side by side. What they leave is the empty track. */
export function Meter({ parts, of }: { parts: [amount: number, tone: Tone][]; of: number }): VNode {
  return (
    <span class="meter" aria-hidden="true">
      {parts.map(([amount, tone]) => amount > 0 && <i class={tone} style={{ width: `${(100 * amount) / of}%` }} />)}
    </span>
  );
}

export interface TableColumn {
  title: ComponentChildren;
  class?: string;
}

interface TableProps extends Children {
  columns: (string | TableColumn | false)[];
  /** On a phone, its rows wrap and lose their figures, so that the text at their ends is in view. */
  stacks?: boolean;
}

export function Table({ columns, stacks, children }: TableProps): VNode {
  const shown = columns.flatMap((column) =>
    column === false ? [] : typeof column === 'string' ? { title: column } : column,
  );
  return (
    <div class="scroller">
      <table class={stacks ? 'stacks' : undefined}>
        <thead>
          <tr>
            {shown.map((column: TableColumn) => (
              <th scope="col" class={column.class}>
                {column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

export const numeric = (title: ComponentChildren): TableColumn => ({ title, class: 'number' });

export function More({ onClick, children }: Children & { onClick: () => void }): VNode {
  return (
    <button class="more" onClick={onClick}>
      {children}
    </button>
  );
}
