import type { Handlers } from '../../shared/bridge'
import { AttentionList } from '../attention/attention-list'
import { sendNotifications } from '../attention/notifications'
import type { Services } from '../services'

export function attentionHandlers(services: Services): Handlers['attention'] {
  const list = new AttentionList(services)
  list.on('changed', () => services.events.attention.onChanged(list.items))
  sendNotifications(services, list)
  return { list: () => list.items, clear: () => list.clearNews() }
}
