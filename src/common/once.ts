/** Does the work for each key once, however many ask for it meanwhile. Work that fails is tried anew by the next to ask. */
export class Once<T> extends Map<string, Promise<T>> {
  of(key: string, work: () => Promise<T>): Promise<T> {
    const known = this.get(key);
    if (known) return known;
    const result = work();
    this.set(key, result);
    result.catch(() => this.delete(key));
    return result;
  }
}
