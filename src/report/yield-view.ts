import type { Yield } from '../authoring/from-repo/from-repo.js';
import { plural } from '../common/text.js';
import { ORIGIN_SOURCES } from '../task/origin.js';
import { type Screen, oneLine, sections, table } from './terminal.js';

/** What `task from-repo` has made of a repo, and why not more. */
export function renderYield({ tasks, dropped }: Yield, wanted: number, screen: Screen): string {
  const bySource = ORIGIN_SOURCES.map((source) => `${tasks.filter((task) => task.source === source).length} ${source}`);
  const columns = [{ title: 'Dropped', isNumber: true }, { title: 'Source' }, { title: 'Because' }];
  const rows = dropped.map(({ count, source, reason }) => [String(count), source, oneLine(reason)]);
  return sections(
    `${plural(tasks.length, 'checked task')}: ${bySource.join(', ')}.`,
    tasks.length < wanted &&
      `That is fewer than ${wanted}. A task takes a commit with tests, or a tested function of its own.`,
    rows.length > 0 && table(columns, rows, screen),
  );
}
