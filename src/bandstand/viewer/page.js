// What viser's page lacks, and only the browser can do: keys that survive a click, and a camera that follows.
if (!window.bandstandReady) {
  window.bandstandReady = true;

  // viser ignores its hotkeys while any <input> has the focus, so a control gives that up once it has been used.
  // These listen on the window, where events arrive after viser has acted on them.
  const letGo = () => document.activeElement?.blur();
  const isTick = (element) => element.matches?.("input[type=checkbox]");
  window.addEventListener("click", ({ detail, target }) => {
    const byPointer = detail > 0;
    if (byPointer && (isTick(target) || target.closest?.("button, canvas, [role=option]"))) letGo();
  });
  window.addEventListener("keydown", (event) => {
    if (!event.target.matches?.("input")) return;
    if (event.key === "Enter" || event.key === "Escape") letGo();
    else if (isTick(event.target) && event.code.startsWith("Key")) {
      document.body.dispatchEvent(new KeyboardEvent("keydown", event));
    }
  });

  // The camera orbits the node named "follow", if there is one. It moves just before each frame is drawn, so the
  // node is in the middle however few frames there are.
  const follow = () => {
    const { nodeRefFromName: nodes, cameraControl, camera } = window.__viserMutable ?? {};
    const node = nodes?.[Object.keys(nodes).find((name) => name.endsWith("/follow") && nodes[name])];
    if (!node || !cameraControl) return;
    const { x, y, z } = node.getWorldPosition(node.position.clone());
    if (cameraControl.getTarget(node.position.clone()).distanceTo({ x, y, z }) < 1e-5) return;
    cameraControl.moveTo(x, y, z, false);
    cameraControl.update(0);
    camera.updateMatrixWorld();
  };
  setInterval(() => {
    const scene = window.__viserMutable?.scene; // viser makes a new one when its layout changes
    if (scene) scene.onBeforeRender = follow;
  }, 250);
}
