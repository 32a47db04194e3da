/** Something about a trial that a reader should know. By itself it changes no verdict. */
export interface Flag {
  code: string;
  reason: string;
}
