// The patch that was graded.
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { ClippedText } from '../../documents.js';
import { count, formatCount } from '../format.js';
import { Badge } from '../parts/badges.js';
import { Empty, GapNotice, More, Notice } from '../parts/blocks.js';
import { Icon } from '../parts/icon.js';
import { readDiff } from './diff.js';
import { Cut } from './logs.js';
import type { Trial } from './use-trial.js';

const [OPEN_FILES, FIRST_ROWS, MORE_ROWS] = [12, 400, 2000];
const SIGNS = { hunk: '', normal: '', add: '+', del: '−' };

function File({ trial, excerpt, startsOpen }: { trial: Trial; excerpt: ClippedText; startsOpen: boolean }): VNode {
  const [isOpen, setOpen] = useState(startsOpen);
  const [most, setMost] = useState(FIRST_ROWS);
  const diff = useMemo(() => readDiff(excerpt.text), [excerpt]);
  const rows = useMemo(() => (isOpen ? diff.rows(most) : []), [diff, isOpen, most]);
  const isOutside = !trial.details.gap && trial.details.value.evidence?.outOfScope.includes(diff.name);
  return (
    <section class="card file">
      <button class="file-head" aria-expanded={isOpen} data-row onClick={() => setOpen(!isOpen)}>
        <Icon name={isOpen ? 'down' : 'right'} />
        <span class="name">{diff.name}</span>
        {diff.notes.map((note) => (
          <Badge>{note}</Badge>
        ))}
        {isOutside && <Badge tone="warn">Out of scope</Badge>}
        <span class="push number">
          {excerpt.cut > 0 && <span class="muted">at least </span>}
          <span class="good">+{formatCount(diff.added)}</span> <span class="bad">−{formatCount(diff.removed)}</span>
        </span>
      </button>
      {rows.length > 0 && (
        <div class="diff">
          {rows.map(({ type, before, after, tokens }) => (
            <div class={type}>
              <span class="gutter">{before}</span>
              <span class="gutter">{after}</span>
              <span class="gutter sign">{SIGNS[type]}</span>
              <span class="line">
                {tokens.map(({ text, kind }) => (kind ? <span class={kind}>{text}</span> : text))}
              </span>
            </div>
          ))}
        </div>
      )}
      {isOpen && diff.lines > rows.length && (
        <More onClick={() => setMost(most + MORE_ROWS)}>Show more of the {count(diff.lines, 'line')}</More>
      )}
      {isOpen && <Cut cut={excerpt.cut} trial={trial} file="changes.patch" />}
    </section>
  );
}

export function Changes(trial: Trial): VNode {
  const { patch } = trial;
  if (patch.gap || patch.value.files.length === 0) {
    return (
      <section class="card">
        {patch.gap ? (
          <GapNotice what="The patch" gap={patch} />
        ) : (
          <Empty title="The patch is empty">No change to any file was captured.</Empty>
        )}
      </section>
    );
  }
  const { files, filesLeftOut, hasSecrets } = patch.value;
  return (
    <>
      {hasSecrets && (
        <Notice tone="warn">
          <strong>This patch holds what looks like a secret.</strong> It is masked here as <code>[secret]</code>, but
          not in the stored patch.
        </Notice>
      )}
      {files.map((excerpt, at) => (
        <File trial={trial} excerpt={excerpt} startsOpen={at < OPEN_FILES} />
      ))}
      {filesLeftOut > 0 && (
        <Notice tone="info">{count(filesLeftOut, 'more file')} left out. All are in the trial's changes.patch.</Notice>
      )}
    </>
  );
}
