// See tests/browser/bare_host.py.
window.startHost = async ([token, kernelName]) => {
  const WIDGET = "application/vnd.jupyter.widget-view+json";
  const headers = { Authorization: `token ${token}` };
  const body = JSON.stringify({ name: kernelName });
  const kernel = await (await fetch("/api/kernels", { method: "POST", headers, body })).json();
  const socket = new WebSocket(`ws://${location.host}/api/kernels/${kernel.id}/channels?token=${token}`);
  await new Promise((open) => socket.addEventListener("open", open));

  const [states, cells, listeners] = [new Map(), new Map(), new Set()];

  function send(msg_type, content) {
    const header = { msg_id: crypto.randomUUID(), msg_type, session: "bare", username: "", version: "5.3" };
    socket.send(JSON.stringify({ channel: "shell", header, parent_header: {}, metadata: {}, content }));
    return header.msg_id;
  }

  function modelOf(comm_id) {
    const handlers = new Set();
    listeners.add((to, content) => to === comm_id && [...handlers].map((each) => each(content)));
    return {
      get: (name) => states.get(comm_id)[name],
      set() {},
      save_changes() {},
      on: (event, each) => event === "msg:custom" && handlers.add(each),
      off: (_, each) => handlers.delete(each),
      send: (content) => send("comm_msg", { comm_id, data: { method: "custom", content } }),
    };
  }

  async function draw(outputs) {
    const frame = Object.assign(document.createElement("iframe"), { srcdoc: "", width: 1200, height: 720 });
    await new Promise((loaded) => document.body.appendChild(frame).addEventListener("load", loaded));
    for (const { data, metadata } of outputs) {
      const el = frame.contentDocument.body.appendChild(document.createElement("div"));
      el.innerHTML = data["text/html"] ?? "";
      if (!data[WIDGET] || !metadata[WIDGET]?.colab?.custom_widget_manager) continue;
      const model = modelOf(data[WIDGET].model_id);
      const url = URL.createObjectURL(new Blob([model.get("_esm")], { type: "text/javascript" }));
      const widget = (await frame.contentWindow.eval(`import("${url}")`)).default();
      widget.initialize({ model });
      widget.render({ model, el });
    }
  }

  socket.addEventListener("message", (event) => {
    const { header, parent_header, content } = JSON.parse(event.data);
    const cell = cells.get(parent_header.msg_id);
    if (header.msg_type === "comm_open") states.set(content.comm_id, content.data.state);
    if (header.msg_type === "display_data") cell?.outputs.push(content);
    if (header.msg_type === "error") cell?.reject(new Error(content.traceback.join("\n")));
    if (content.execution_state === "idle") cell?.resolve();
    if (content.data?.method === "custom")
      for (const each of listeners) each(content.comm_id, content.data.content);
  });

  document.body.replaceChildren();
  window.host = {
    async run(code) {
      const cell = { outputs: [], ...Promise.withResolvers() };
      cells.set(send("execute_request", { code, silent: false }), cell);
      await cell.promise;
      if (cell.outputs.length) await draw(cell.outputs);
    },
    async reload() {
      listeners.clear();
      document.body.replaceChildren();
      for (const { outputs } of cells.values()) if (outputs.length) await draw(outputs);
    },
    close: () => fetch(`/api/kernels/${kernel.id}`, { method: "DELETE", headers }).then(() => {}),
  };
};
