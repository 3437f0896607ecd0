/** One holder's part of an allowance. */
export interface Share {
  /** Gives false, and takes nothing, if the bytes do not fit. */
  take: (bytes: number) => boolean;
  /** Gives back all that it took. It can take no more. */
  close: () => void;
}

/** Memory that keys share, and of which no key may hold all. */
export function allowance(limits: { perKey: number; inAll: number }): (key: string) => Share {
  const byKey = new Map<string, number>();
  let inAll = 0;
  return (key) => {
    let own = 0;
    let isOpen = true;
    const add = (bytes: number): void => {
      const held = (byKey.get(key) ?? 0) + bytes;
      if (held > 0) byKey.set(key, held);
      else byKey.delete(key);
      inAll += bytes;
      own += bytes;
    };
    return {
      take: (bytes) => {
        const fits =
          isOpen && (byKey.get(key) ?? 0) + bytes <= limits.perKey && inAll + bytes <= limits.inAll;
        if (fits) add(bytes);
        return fits;
      },
      close: () => {
        isOpen = false;
        add(-own);
      },
    };
  };
}
