// Showing one person's regions, and pointing out the region that a row is about.

addEventListener("click", ({ target }) => {
  if (!target.matches("[data-show]")) return;
  const scene = target.closest(".scene");
  for (const button of scene.querySelectorAll("[data-show]")) button.ariaPressed = button === target;
  for (const layer of scene.querySelectorAll(".drawn")) layer.classList.toggle("shown", layer.dataset.layer === target.dataset.show);
});

for (const type of ["pointerover", "focusin"]) {
  document.addEventListener(type, ({ target }) => {
    const region = target.closest("li[data-region]")?.dataset.region;
    document.querySelector(".pointed")?.classList.remove("pointed");
    document.querySelector(`g[data-region="${region}"]`)?.classList.add("pointed");
  });
}

// The server would refuse so many files with a bare error page.
document.querySelector("[data-most]")?.addEventListener("change", ({ target }) => {
  const { most } = target.dataset;
  target.setCustomValidity(target.files.length > most ? `Put more than ${most} files in a zip.` : "");
});
