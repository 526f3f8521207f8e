find("#pending-arguments")?.append(JSON.stringify(data.header.approval.args));
if (notes.size) setUpNotes();
if (steps.length) {
  showEntries();
  showLearning();
  showTokens();
  showEdits();
  setUpPlayer();
  setUpTimeline();
  setUpStage();
  position.go(addressedStep());
  window.addEventListener("hashchange", () => reveal(addressedStep()));
}
