// Sends a photo as soon as it is chosen, or dropped anywhere on the page.

const form = document.getElementById("drop");

if (form) {
  form.photo.addEventListener("change", () => form.requestSubmit());
  addEventListener("dragover", (event) => {
    event.preventDefault();
    form.classList.add("over");
  });
  addEventListener("dragleave", () => form.classList.remove("over"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    form.classList.remove("over");
    if (!event.dataTransfer.files.length) return;
    form.photo.files = event.dataTransfer.files;
    form.requestSubmit();
  });
}
