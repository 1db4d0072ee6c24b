// Makes and inspects a database of saves without Pulse, for `golden.rs`.
{
  const answer = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
  const bytes = (base64) => Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));

  const isHeadOf = (head, content) =>
    content instanceof Uint8Array &&
    Array.isArray(head) &&
    head.length === 3 &&
    typeof head[0] === "string" &&
    head[1] === content.length &&
    head[2] instanceof Uint8Array &&
    head[2].join() === content.subarray(0, 4096).join();

  window.golden = {
    async create({ name, version, heads, contents }) {
      const request = indexedDB.open(name, version);
      request.onupgradeneeded = () => {
        const headStore = request.result.createObjectStore("heads");
        for (const [key, [revision, length, start]] of Object.entries(heads)) {
          headStore.put([revision, length, bytes(start)], key);
        }
        const contentStore = request.result.createObjectStore("contents");
        for (const [key, content] of Object.entries(contents)) {
          contentStore.put(bytes(content), key);
        }
      };
      (await answer(request)).close();
    },

    async describe(name) {
      const database = await answer(indexedDB.open(name));
      const store = (storeName) => database.transaction(storeName).objectStore(storeName);
      const keys = await answer(store("contents").getAllKeys());
      const malformed = [];
      for (const key of keys) {
        const head = await answer(store("heads").get(key));
        const content = await answer(store("contents").get(key));
        if (!isHeadOf(head, content)) malformed.push(key);
      }
      database.close();
      return { version: database.version, stores: [...database.objectStoreNames], keys, malformed };
    },
  };
}
