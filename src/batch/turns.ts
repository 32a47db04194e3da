export interface Ticket {
  /** Resolves when every earlier ticket has had its turn and a place is free. */
  wait(): Promise<void>;
  /** Frees the place, or gives up the turn. Calling it again does nothing. */
  end(): void;
}

/** Lets a fixed number of agents work at once, in the order of the plan, however fast their sandboxes got ready. */
export class Turns {
  private readonly line: { admit(): void }[] = [];

  constructor(readonly places: number) {}

  take(): Ticket {
    const entry = { admit: (): void => undefined };
    const admitted = new Promise<void>((resolve) => (entry.admit = resolve));
    this.line.push(entry);
    this.admitFront();
    return {
      wait: () => admitted,
      end: () => {
        const at = this.line.indexOf(entry);
        if (at !== -1) this.line.splice(at, 1);
        this.admitFront();
      },
    };
  }

  private admitFront(): void {
    for (const entry of this.line.slice(0, this.places)) entry.admit();
  }
}
