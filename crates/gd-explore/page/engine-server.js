// Passes the page's requests to the `descend explore` that serves it.
"use strict";

window.engine = {
  opening: "OPENING",
  hasGallery: false,
  connect: () => async (request) => {
    const response = await fetch(`answer?${request}`, { cache: "no-store" }).catch(() => {
      throw new Error("descend explore has stopped; start it again");
    });
    if (!response.ok) throw new Error(`the request was refused: ${response.statusText}`);
    return new Uint8Array(await response.arrayBuffer());
  },
};
