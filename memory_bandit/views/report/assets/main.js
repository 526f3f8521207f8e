if (find("#pending")) refill(find("#pending"), fields(approval?.args ?? interrupt));
if (notes.size) setUpNotes();
if (children.size) showChildren();
if (steps.length) {
  showEntries();
  showRules();
  showLearning();
  showTokens();
  showEdits();
  setUpPlayer();
  setUpTimeline();
  setUpStage();
  setUpAddress();
}
