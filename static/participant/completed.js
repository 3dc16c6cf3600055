const code = document.getElementById("code");

document.getElementById("copy").addEventListener("click", async () => {
  getSelection().selectAllChildren(code);
  let copied = true;
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    // There is no clipboard API on plain HTTP, as on a lab's network.
    copied = document.execCommand("copy");
  }
  document.getElementById("copied").hidden = !copied;
  document.getElementById("not-copied").hidden = copied;
});
