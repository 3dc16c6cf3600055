// Remembers that this browser has shown a study, and tells the first page of a related one.

import { openStore } from "./storage.js";

const marks = openStore("localStorage", "mark:");
const { own, related, refusal } = document.getElementById("marks").dataset;

if (own) marks.write(own, true);
if (related.split(" ").some(marks.read)) location.replace(refusal);
