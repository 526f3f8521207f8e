// Draws a picture that is made of the maze's symbols, with the way that the player came.

const PLAYER = "▼";
const PIECES = { Ｓ: "start", Ｇ: "goal", "◎": "bear", "△": "sword", [PLAYER]: "player" };
const PIECE = new RegExp(`[${Object.keys(PIECES).join("")}]`, "g");
const MAZE_ROW = new RegExp(`^[■□${Object.keys(PIECES).join("")}]+$`);
const ICON_SIZE = 24;
const RECENT_MOVES = 8;
const SIDE_IN_VIEW = 31; // tiles; a larger maze scrolls with the player

const isMaze = () => data.rows.every((row) => MAZE_ROW.test(row));

function mazeView() {
  const playerColumns = data.rows.map((row) => row.indexOf(PLAYER));
  const places = data.pictures.map((rows) => {
    const y = rows.findIndex((row) => playerColumns[row] >= 0);
    return y < 0 ? null : { x: playerColumns[rows[y]], y };
  });

  return (step, picture) => {
    const rows = rowsOf(picture);
    const player = places[picture];
    const pictures = [steps[0].before, ...steps.slice(0, step).map(({ after }) => after), picture];
    const trail = pictures.map((each) => places[each]).filter(Boolean);
    const view = viewAround(player ?? { x: 0, y: 0 }, rows);
    const whereabouts = player ? `, with the player at (${player.x}, ${player.y})` : "";
    const inView = (draw) =>
      rows.slice(view.y, view.y + view.height).map((row, offset) => draw(row, view.y + offset));
    return svg(
      "svg",
      {
        class: "maze",
        viewBox: `${view.x} ${view.y} ${view.width} ${view.height}`,
        role: "img",
        "aria-label": `A maze of ${rows[0].length} by ${rows.length} tiles${whereabouts}`,
      },
      svg(
        "svg", // clips to the view, whatever the shape of the pane
        { ...view, viewBox: `${view.x} ${view.y} ${view.width} ${view.height}` },
        svg("rect", { class: "walls", ...view, rx: 0.25 }),
        svg("path", { class: "floor", d: inView(floorPath).join("") }),
        svg("path", { class: "trail", d: trailPath(trail) }),
        svg("path", { class: "trail recent", d: trailPath(trail.slice(-RECENT_MOVES - 1)) }),
        inView(piecesIn),
      ),
    );
  };
}

function viewAround({ x, y }, rows) {
  const width = Math.min(rows[0].length, SIDE_IN_VIEW);
  const height = Math.min(rows.length, SIDE_IN_VIEW);
  return {
    x: clamp(x - Math.floor(width / 2), 0, rows[0].length - width),
    y: clamp(y - Math.floor(height / 2), 0, rows.length - height),
    width,
    height,
  };
}

function floorPath(row, y) {
  const runs = [...row.matchAll(/[^■]+/g)];
  return runs.map((run) => `M${run.index} ${y}h${run[0].length}v1H${run.index}z`).join("");
}

/** The line breaks where the player did not walk: a bear sends it back to the start. */
function trailPath(trail) {
  const walked = (from, to) => from && Math.abs(from.x - to.x) + Math.abs(from.y - to.y) <= 1;
  const move = (to, i) => `${walked(trail[i - 1], to) ? "L" : "M"}${to.x + 0.5} ${to.y + 0.5}`;
  return trail.map(move).join("");
}

function piecesIn(row, y) {
  return [...row.matchAll(PIECE)].map(({ 0: symbol, index: x }) =>
    svg("use", {
      class: PIECES[symbol],
      href: `#icon-${PIECES[symbol]}`,
      transform: `translate(${x} ${y}) scale(${1 / ICON_SIZE})`,
    }),
  );
}
