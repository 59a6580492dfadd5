import { lookup } from 'node:dns';
import { BlockList, isIP, type LookupFunction } from 'node:net';

/** Cloud metadata services live in the link-local ranges. */
const LINK_LOCAL = rangesOf(['169.254.0.0/16', 'fe80::/10', 'fd00:ec2::/32']);
const PRIVATE = rangesOf([
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.168.0.0/16',
  '198.18.0.0/15',
  '224.0.0.0/3',
  '::/96',
  '64:ff9b:1::/48',
  'fc00::/7',
  'ff00::/8',
]);

export type Reach = 'public' | 'private' | 'link-local';

/** Judges a host by how it is written. A name counts as public here; `publicOnlyLookup` checks where it leads. */
export function reachOf(host: string): Reach {
  const address = host.replace(/^\[|\]$|\.$/g, '');
  if (!isIP(address)) return /(^|\.)localhost$/i.test(address) ? 'private' : 'public';
  const family = isIP(address) === 6 ? 'ipv6' : 'ipv4';
  if (LINK_LOCAL.check(address, family)) return 'link-local';
  return PRIVATE.check(address, family) ? 'private' : 'public';
}

/** The check is part of the connection's own lookup, so a name cannot change its address in between. */
export const publicOnlyLookup: LookupFunction = (host, options, callback) => {
  lookup(host, options, (error, found, family) => {
    const addresses = typeof found === 'string' ? [found] : (found ?? []).map(({ address }) => address);
    const barred = addresses.find((address) => reachOf(address) !== 'public');
    callback(barred ? new Error(`${host} leads to the private address ${barred}`) : error, found, family);
  });
};

function rangesOf(ranges: string[]): BlockList {
  const list = new BlockList();
  for (const [address = '', bits] of ranges.map((range) => range.split('/')))
    list.addSubnet(address, Number(bits), isIP(address) === 6 ? 'ipv6' : 'ipv4');
  return list;
}
