export const TOO_MUCH_TO_SHOW = 'its tests ask for more than a prompt can show';
export const UNNOTICED = 'no test notices it';

/** Why a commit or a function gives no task. Tasks are counted by the message, so all that varies goes in `detail`. */
export class Dropped extends Error {
  constructor(
    reason: string,
    readonly detail: string = '',
  ) {
    super(reason);
  }
}

/** A commit that was ruled out at sight, such as one with no test. It says nothing of how older ones will fare. */
export class PassedOver extends Dropped {}

/** A candidate that this run has no room for. A later run tries it again. */
export class PutOff extends Dropped {}
