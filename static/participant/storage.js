// Where storage is blocked or full, merely naming it throws; the page then works from memory.

export function openStore(area, prefix) {
  function attempt(action, otherwise) {
    try {
      return action(window[area]);
    } catch {
      return otherwise;
    }
  }
  const read = (key) => attempt((store) => JSON.parse(store.getItem(prefix + key)), null);
  const listKeys = () => attempt(Object.keys, []).filter((key) => key.startsWith(prefix));
  return {
    read,
    readAll: () => listKeys().map((key) => read(key.slice(prefix.length))).filter(Boolean),
    write: (key, value) => attempt((store) => {
      store.setItem(prefix + key, JSON.stringify(value));
      return true;
    }, false),
    remove: (key) => attempt((store) => store.removeItem(prefix + key)),
  };
}
