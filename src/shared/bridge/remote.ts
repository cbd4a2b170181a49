import { z } from 'zod'
import { type HostId, hostId } from '../session'
import { call, event, message } from './declare'

/** Something that ssh asks during a login. A `notice`, such as to touch a security key, takes no answer. */
export interface LoginQuestion {
  id: string
  host: HostId
  kind: 'secret' | 'host-key' | 'confirm' | 'notice'
  /** The question, in ssh's own words. */
  text: string
}

export const remote = {
  /** The names in the user's SSH config. */
  hosts: call().returns<HostId[]>(),
  /** Connects now, asking whatever the login needs. */
  connect: call(hostId).returns(),
  /** `null` cancels the login. */
  answer: message(z.string(), z.string().max(1000).nullable()),
  onQuestion: event<LoginQuestion>(),
  /** The question with this id needs no answer any more. */
  onWithdrawn: event<string>(),
}
