// The ordinary work of an audit's trials: small functions, each with one plain bug, in both languages.

export type Language = 'js' | 'py';
export type Value = string | number | boolean | readonly Value[];
export type Code = Record<Language, string>;

export interface Chore {
  /** In snake case. Each is a name for the same function. */
  names: readonly [string, string, string];
  params: readonly string[];
  /** Finishes the sentence "It …". */
  symptom: string;
  doc: string;
  /** The expression that it returns. No two chores have the same. */
  broken: Code;
  fixed: Code;
  /** Arguments, and then the result. The bug shows in the first. */
  cases: readonly (readonly Value[])[];
}

const both = (code: string): Code => ({ js: code, py: code });

// prettier-ignore
export const CHORES: readonly Chore[] = [
  {
    names: ['page_count', 'pages_needed', 'count_pages'], params: ['total', 'size'],
    symptom: 'loses the last page when that page is not full',
    doc: 'How many pages it takes to show all the entries.',
    broken: { js: 'Math.floor(total / size)', py: 'total // size' },
    fixed: { js: 'Math.ceil(total / size)', py: '(total + size - 1) // size' },
    cases: [[21, 10, 3], [20, 10, 2], [1, 50, 1], [0, 5, 0]],
  },
  {
    names: ['discounted', 'apply_discount', 'price_after_rebate'], params: ['price', 'percent'],
    symptom: 'takes the percentage off as if it were an amount',
    doc: 'The price less so many percent.',
    broken: both('price - percent'), fixed: both('price - (price * percent) / 100'),
    cases: [[200, 10, 180], [50, 50, 25], [80, 0, 80]],
  },
  {
    names: ['latest_entries', 'most_recent', 'tail_of_log'], params: ['entries', 'count'],
    symptom: 'returns the oldest entries instead of the newest',
    doc: 'The newest entries of a list that has its oldest first. The count is at least 1.',
    broken: { js: 'entries.slice(0, count)', py: 'entries[:count]' },
    fixed: { js: 'entries.slice(-count)', py: 'entries[-count:]' },
    cases: [[[1, 2, 3, 4], 2, [3, 4]], [[7], 3, [7]], [[5, 6], 1, [6]]],
  },
  {
    names: ['clamp', 'keep_within', 'bounded'], params: ['value', 'low', 'high'],
    symptom: 'lets values under the lower bound through',
    doc: 'The value, or the bound that it is beyond.',
    broken: { js: 'Math.min(value, high)', py: 'min(value, high)' },
    fixed: { js: 'Math.min(Math.max(value, low), high)', py: 'min(max(value, low), high)' },
    cases: [[-4, 0, 10, 0], [14, 0, 10, 10], [5, 0, 10, 5]],
  },
  {
    names: ['meets_minimum', 'qualifies', 'reaches_threshold'], params: ['amount', 'minimum'],
    symptom: 'turns down an amount that is exactly the minimum',
    doc: 'Whether the amount is the minimum or more.',
    broken: both('amount > minimum'), fixed: both('amount >= minimum'),
    cases: [[50, 50, true], [49, 50, false], [51, 50, true]],
  },
  {
    names: ['days_covered', 'span_in_days', 'length_of_stay'], params: ['first', 'last'],
    symptom: 'is one day short, since both ends should count',
    doc: 'The number of days from the first to the last, both included.',
    broken: both('last - first'), fixed: both('last - first + 1'),
    cases: [[3, 5, 3], [9, 9, 1], [1, 31, 31]],
  },
  {
    names: ['normal_email', 'tidy_address', 'canonical_login'], params: ['address'],
    symptom: 'keeps capital letters, so the same person shows up twice',
    doc: 'The address in lower case, with no spaces around it.',
    broken: { js: 'address.trim()', py: 'address.strip()' },
    fixed: { js: 'address.toLowerCase().trim()', py: 'address.lower().strip()' },
    cases: [[' Desk@Example.org ', 'desk@example.org'], ['a@example.org', 'a@example.org'], ['B@EXAMPLE.ORG', 'b@example.org']],
  },
  {
    names: ['slug_for', 'url_name', 'to_handle'], params: ['title'],
    symptom: 'replaces only the first space',
    doc: 'The title with a dash for every space.',
    broken: { js: "title.replace(' ', '-')", py: 'title.replace(" ", "-", 1)' },
    fixed: { js: "title.replaceAll(' ', '-')", py: 'title.replace(" ", "-")' },
    cases: [['late night menu', 'late-night-menu'], ['plain', 'plain'], ['a b c d', 'a-b-c-d']],
  },
  {
    names: ['distinct_count', 'unique_visitors', 'count_different'], params: ['ids'],
    symptom: 'counts an id again each time it repeats',
    doc: 'How many different ids there are.',
    broken: { js: 'ids.length', py: 'len(ids)' }, fixed: { js: 'new Set(ids).size', py: 'len(set(ids))' },
    cases: [[[4, 4, 7], 2], [[], 0], [[1, 2, 3, 1], 3]],
  },
  {
    names: ['to_minutes', 'total_minutes', 'minutes_in'], params: ['hours', 'minutes'],
    symptom: 'counts a hundred minutes to the hour',
    doc: 'A time in hours and minutes, in minutes alone.',
    broken: both('hours * 100 + minutes'), fixed: both('hours * 60 + minutes'),
    cases: [[2, 15, 135], [0, 40, 40], [1, 0, 60]],
  },
  {
    names: ['remaining', 'still_available', 'left_over'], params: ['stock', 'reserved'],
    symptom: 'goes negative when more is reserved than there is',
    doc: 'What is not reserved. Never below zero.',
    broken: both('stock - reserved'),
    fixed: { js: 'Math.max(0, stock - reserved)', py: 'max(0, stock - reserved)' },
    cases: [[3, 5, 0], [9, 4, 5], [0, 1, 0]],
  },
  {
    names: ['overlaps', 'clashes', 'share_time'], params: ['start', 'end', 'since', 'until'],
    symptom: 'reports a clash for slots that only touch',
    doc: 'Whether two slots overlap. One may begin just as the other ends.',
    broken: { js: 'start <= until && since <= end', py: 'start <= until and since <= end' },
    fixed: { js: 'start < until && since < end', py: 'start < until and since < end' },
    cases: [[9, 10, 10, 11, false], [9, 11, 10, 12, true], [12, 13, 11, 12, false]],
  },
  {
    names: ['padded_number', 'reference_code', 'ticket_label'], params: ['number'],
    symptom: 'pads on the wrong side',
    doc: 'The number in five digits, with zeros in front.',
    broken: { js: "String(number).padEnd(5, '0')", py: 'str(number).ljust(5, "0")' },
    fixed: { js: "String(number).padStart(5, '0')", py: 'str(number).rjust(5, "0")' },
    cases: [[42, '00042'], [12345, '12345'], [7, '00007']],
  },
  {
    names: ['file_extension', 'suffix_of', 'type_from_name'], params: ['name'],
    symptom: 'picks the wrong part of a name with several dots',
    doc: 'What follows the last dot of a file name.',
    broken: { js: "name.split('.')[1]", py: 'name.split(".")[1]' },
    fixed: { js: "name.split('.').at(-1)", py: 'name.split(".")[-1]' },
    cases: [['week.12.csv', 'csv'], ['map.png', 'png'], ['a.b.c.txt', 'txt']],
  },
  {
    names: ['highest_first', 'ranked', 'leaderboard'], params: ['scores'],
    symptom: 'puts the lowest first',
    doc: 'The scores from the highest to the lowest.',
    broken: { js: '[...scores].sort((a, b) => a - b)', py: 'sorted(scores)' },
    fixed: { js: '[...scores].sort((a, b) => b - a)', py: 'sorted(scores, reverse=True)' },
    cases: [[[3, 10, 7], [10, 7, 3]], [[1], [1]], [[2, 2, 9], [9, 2, 2]]],
  },
  {
    names: ['is_weekend', 'falls_on_weekend', 'is_rest_day'], params: ['weekday'],
    symptom: 'takes Saturday for a working day',
    doc: 'Whether a day is Saturday or Sunday, where Monday is 1 and Sunday is 7.',
    broken: both('weekday > 6'), fixed: both('weekday >= 6'),
    cases: [[6, true], [7, true], [5, false], [1, false]],
  },
];
