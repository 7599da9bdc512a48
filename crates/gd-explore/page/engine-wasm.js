// Passes the page's requests to WebAssembly, in workers, so that none of them holds up the page.
// A page opened from a folder may fetch no file, so the module and the workers' code are in this one.
"use strict";

{
  const bytes = fetch("data:application/wasm;base64,MODULE_IN_BASE64").then((data) => data.arrayBuffer());

  /** A worker's whole program. Its first message is the module, and each later one a request. */
  const work = () => {
    /** @type {Promise<WebAssembly.Module>} */
    let module;
    /** @type {WebAssembly.Instance | undefined} */
    let instance;
    // plotters links to the browser's means of measuring text, which the figures never call.
    const absent = new Proxy({}, { get: (_, name) => () => { throw new Error(`${String(name)} is absent`); } });
    const imports = new Proxy({}, { get: () => absent });
    self.onmessage = async (/** @type {MessageEvent<ArrayBuffer | string>} */ { data, ports }) => {
      if (typeof data !== "string") {
        module = WebAssembly.compile(data);
        return;
      }
      try {
        instance ??= await WebAssembly.instantiate(await module, imports);
        const { memory, buffer, answer } =
          /** @type {{memory: WebAssembly.Memory, buffer(length: number): number, answer(): number}} */ (instance.exports);
        const view = (/** @type {number} */ length) => {
          // The call may grow the memory, which replaces its array.
          const address = buffer(length);
          return new Uint8Array(memory.buffer, address, length);
        };
        const request = new TextEncoder().encode(data);
        view(request.length).set(request);
        ports[0].postMessage(view(answer()).slice());
      } catch (error) {
        instance = undefined;
        ports[0].postMessage(String(error));
      }
    };
  };

  window.engine = {
    opening: "",
    hasGallery: true,
    connect() {
      const worker = new Worker(URL.createObjectURL(new Blob([`(${work})()`], { type: "text/javascript" })));
      const started = bytes.then((module) => worker.postMessage(module));
      return async (request) => {
        await started;
        const { port1, port2 } = new MessageChannel();
        worker.postMessage(request, [port2]);
        const { data } = await new Promise((resolve) => (port1.onmessage = resolve));
        port1.close();
        if (typeof data === "string") throw new Error(data);
        return data;
      };
    },
  };
}
