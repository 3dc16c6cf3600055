import { selectOrPlace, takeBack } from "./board/actions.js";
import { allowDragging } from "./board/dragging.js";
import { allowKeys } from "./board/keyboard.js";
import { listGroup } from "./board/sorting.js";
import { board, draw, focusBoard, tell } from "./board/view.js";
import { find, hasModifier, translate } from "./page.js";
import { finish, standing } from "./queue.js";

draw();
allowDragging();
allowKeys();
board.addEventListener("click", selectOrPlace);
addEventListener("resize", () => draw());

find("undo").addEventListener("click", takeBack);
addEventListener("keydown", (event) => {
  const wanted = event.key.toLowerCase() === "z" && (hasModifier(event) || board.contains(event.target));
  if (!wanted || event.shiftKey || document.querySelector("dialog[open], .ghost, .finishing")) return;
  event.preventDefault();
  takeBack();
});

find("done").addEventListener("click", () => {
  const count = listGroup(null).length;
  if (count) tell(translate("unfinished", { count }), { urgent: true });
  else find("confirm").showModal();
});
find("finish").addEventListener("click", () => {
  find("confirm").close();
  finish();
});

function showHelp() {
  find("help").showModal();
  // Its button has the focus, which would scroll past the start of long instructions.
  find("help").scrollTop = 0;
}

find("show-help").addEventListener("click", showHelp);
// Only for someone at the keyboard: to others, the ring would look like a chosen picture.
let byPointer = false;
find("help").addEventListener("click", (event) => (byPointer = event.detail > 0));
find("help").addEventListener("close", () => byPointer || focusBoard());
if (!standing.size) showHelp();
