import { userInfo } from 'node:os';

/** Who a decision is by, unless another is named. */
export function loginName(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no entry in /etc/passwd.
    return process.env.USER;
  }
}
