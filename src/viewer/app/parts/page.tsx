// The frame that every view has.
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { LEFT_OUT, type Loading, boot } from '../data.js';
import { formatCount } from '../format.js';
import { KeyHelp } from '../keys.js';
import { toggleTheme } from '../theme.js';
import { Badge } from './badges.js';
import { Empty, GapNotice, Notice } from './blocks.js';
import { Icon } from './icon.js';

type Crumb = [label: string, href?: string];

export function Page({ trail = [], children }: { trail?: Crumb[]; children: ComponentChildren }): VNode {
  const [isHelping, setHelping] = useState(false);
  const crumbs: Crumb[] = boot.mode === 'server' ? [['Runs', '#/'], ...trail] : trail;
  const here = crumbs.at(-1)?.[0];
  useEffect(() => void (document.title = here ? `${here} · trialbox` : 'trialbox'), [here]);
  return (
    <>
      <header class="top">
        <a class="brand" href="#/" aria-label="trialbox">
          <span class="logo">
            <Icon name="check" />
          </span>
          <span>trialbox</span>
        </a>
        <nav class="crumbs" aria-label="Breadcrumbs">
          {crumbs.map(([label, href], at) =>
            at === crumbs.length - 1 ? (
              <span aria-current="page">{label}</span>
            ) : (
              <a href={href} data-key={at === crumbs.length - 2 ? 'u' : undefined}>
                {label}
              </a>
            ),
          )}
        </nav>
        {boot.metadataOnly && (
          <Badge icon="lock" title="No prompt, code, command or output is in this view.">
            Metadata only
          </Badge>
        )}
        <button class="button plain keys" data-key="?" title="Keyboard (?)" onClick={() => setHelping(true)}>
          <Icon name="keyboard" />
        </button>
        <button class="button plain" data-key="t" title="Light or dark (t)" onClick={toggleTheme}>
          <Icon name="theme" />
        </button>
      </header>
      <main>{children}</main>
      {isHelping && <KeyHelp onClose={() => setHelping(false)} />}
    </>
  );
}

export function Failure({ message, trail }: { message: string; trail?: Crumb[] }): VNode {
  return (
    <Page trail={trail}>
      <Waiting error={message} />
    </Page>
  );
}

/** What stands in for a document that is not there yet, or cannot be had. */
export function Waiting({ error }: Loading<unknown>): VNode {
  if (error === undefined) return <div class="waiting" role="status" aria-label="Loading" />;
  return (
    <section class="card">
      {error === LEFT_OUT ? (
        <GapNotice what="The rest" gap={{ gap: 'left-out' }} />
      ) : (
        <Empty icon="alert" title="This cannot be opened">
          {error}
        </Empty>
      )}
    </section>
  );
}

/** For a document that was loaded once, and no longer can be. */
export function Stale({ error }: Loading<unknown>): VNode | null {
  return error === undefined ? null : <Notice tone="warn">What you see may be out of date. {error}</Notice>;
}

interface HeadingProps {
  title: ComponentChildren;
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function Heading({ title, actions, children }: HeadingProps): VNode {
  return (
    <div class="heading">
      <div>
        <h1>{title}</h1>
        <div class="meta">{children}</div>
      </div>
      <div class="actions">{actions}</div>
    </div>
  );
}

export interface Tab {
  id: string;
  label: string;
  count?: number;
}

export function Tabs({ tabs, current, href }: { tabs: Tab[]; current: string; href: (id: string) => string }): VNode {
  return (
    <nav class="tabs" aria-label="Sections">
      {tabs.map(({ id, label, count }, at) => (
        <a href={href(id)} data-key={String(at + 1)} aria-current={id === current ? 'page' : undefined}>
          {label}
          {Boolean(count) && <span class="count">{formatCount(count ?? 0)}</span>}
        </a>
      ))}
    </nav>
  );
}
